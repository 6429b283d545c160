# Proposals, whether they are evaluated, looked up or out of bounds.
name: steps
