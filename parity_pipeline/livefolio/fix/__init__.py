"""Finding the smallest edits that make a port right, and making them in its text."""
