# g = f + M. Where that would be negative, M grows until the worst member has fitness 0.
name: shift
