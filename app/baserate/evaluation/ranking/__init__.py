"""Step 5: one score and one rank for each entrant."""
