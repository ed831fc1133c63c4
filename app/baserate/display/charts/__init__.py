"""Charts as data, which a template draws."""
