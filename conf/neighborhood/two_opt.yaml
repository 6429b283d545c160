# Reverse a run of items.
name: two_opt
