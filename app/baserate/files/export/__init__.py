"""A whole tournament as one zip file, written and read."""
