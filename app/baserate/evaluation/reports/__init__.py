"""Step 7: the reports on one entrant, or on two."""
