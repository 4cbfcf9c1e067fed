"""Adapting an encoder so that one speaker's EL speech gives the features of natural speech."""
