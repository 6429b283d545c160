# Pick a method by the kind of problem: its space, its noise, and whether its moves are cheap.
name: auto
