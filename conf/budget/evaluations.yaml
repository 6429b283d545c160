# Calls of the objective: one fit on one split, or one scored move. Stored values are free.
name: evaluations
limit: 20000 # Evaluations.
target: null # Stop on reaching this value.
seconds: null # Also stop after so many seconds on the clock.
cpu: null # Also stop after so many seconds of processor time.
steps: null # Also stop after so many steps.
