# Move one item to another position.
name: shift
