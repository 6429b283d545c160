"""Search methods, one module for each."""
