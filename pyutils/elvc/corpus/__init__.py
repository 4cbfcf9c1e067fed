"""Reading, checking and splitting a user's corpus."""
