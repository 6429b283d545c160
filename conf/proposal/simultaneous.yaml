# Several proposals from one state at once, of which the first that is accepted is made.
name: simultaneous
size: 4 # The random neighbors that are scored together.
