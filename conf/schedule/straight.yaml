# The temperature falls by equal amounts.
name: straight
