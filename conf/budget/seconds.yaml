# Time on the clock, without loading and compilation.
name: seconds
