# The whole neighborhood, or 131,072 moves of it in turn if it is larger.
name: all
