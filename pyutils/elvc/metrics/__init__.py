"""Objective scores of converted speech."""
