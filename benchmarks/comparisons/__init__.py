"""Time steps of elvc against peer implementations, and check that the outputs agree."""
