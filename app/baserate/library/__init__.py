"""The Python interface with no server: its functions, their keywords, and their results."""
