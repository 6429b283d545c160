# The temperature falls by equal factors.
name: geometric
