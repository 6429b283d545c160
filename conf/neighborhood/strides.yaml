# Step along one entry, on a scale of 1, 1/4, 1/16... of its range, stopping at the bounds.
name: strides
finest: 1.0e-05 # The smallest scale for reals; integers go down to 1.
