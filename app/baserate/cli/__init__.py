"""The command line. It imports late, so that it starts fast."""
