# Step along one entry, on a scale of 1, 1/4, 1/16... of its range, stopping at the bounds.
name: strides
