"""Step 6: a binary score as miscalibration, discrimination and uncertainty."""
