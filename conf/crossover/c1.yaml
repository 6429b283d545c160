# Keep one parent's head, and take the other items in the order of the other parent.
name: c1
