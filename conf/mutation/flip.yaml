# Flip each bit with a small probability.
name: flip
