"""Listening tests: trial assignment, the listeners' pages, and the analysis of their answers."""
