"""The Python interface to a running service. The command line is built on it."""
