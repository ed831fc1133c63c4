"""Step 2: what the built-in entrants forecast, and what a skip scores."""
