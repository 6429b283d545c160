"""The interchangeable parts of the algorithms."""
