"""Step 3: each entrant's score on each event."""
