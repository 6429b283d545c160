# Proportional selection, with each member's fitness shared among those near it.
name: sharing
