# Add one of ±1 to ±`size` to an entry. A step out of bounds is rejected, and counts as a step.
name: steps
size: 1 # The longest step.
