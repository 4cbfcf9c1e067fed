"""Devices, threads, matrix products and the training loop."""
