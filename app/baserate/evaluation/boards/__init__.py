"""Step 7: the leaderboard, and the views of it."""
