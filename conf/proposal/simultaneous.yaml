# Several proposals from one state at once, of which the first that is accepted is made.
name: simultaneous
