# A small, a medium and a large list in turn.
name: ranges
