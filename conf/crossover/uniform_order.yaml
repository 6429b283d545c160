# Keep a random half of one parent's items in place, and order the others as the other parent does.
name: uniform_order
