"""Forecast forms as arrays, what makes one valid, and the rules."""
