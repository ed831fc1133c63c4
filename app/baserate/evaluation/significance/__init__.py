"""Step 4: whether a difference between two entrants is real."""
