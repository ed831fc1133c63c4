"""Step 1: which forecasts count, and for how long."""
