"""Whether an entrant lacks information, or only mislabels it."""
