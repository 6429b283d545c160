# The same number for every solution.
name: fixed
