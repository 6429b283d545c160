"""The tasks of the command line, one to a module."""
