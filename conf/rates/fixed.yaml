# The same rates throughout.
name: fixed
