# Calls of the objective: one fit on one split, or one scored move. Stored values are free.
name: evaluations
