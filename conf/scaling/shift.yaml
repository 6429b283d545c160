# g = f + M. Where that would be negative, M grows until the worst member has fitness 0.
name: shift
offset: null # M; by default what gives the worst member fitness 0.
