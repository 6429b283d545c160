# Proportional selection, with each member's fitness shared among those near it.
name: sharing
scaling: null # `linear` by default. Choose it as scaling=NAME.
radius: null # D, in genes that differ, or in whole ranges for numbers; by default p/4.
