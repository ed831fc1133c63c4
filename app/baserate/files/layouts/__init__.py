"""From rows and columns to events, forecasts and outcomes."""
