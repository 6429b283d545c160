# Proposals, whether they are evaluated, looked up or out of bounds.
name: steps
limit: 20000 # Steps.
target: null # Stop on reaching this value.
