# Flip one bit.
name: flip
