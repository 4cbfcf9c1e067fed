"""Text normalisation: from a written transcript to the readings that it allows."""
