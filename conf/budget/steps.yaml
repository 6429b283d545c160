# Proposals, whether they are evaluated, looked up or out of bounds.
name: steps
limit: 20000 # Steps.
target: null # Stop on reaching this value.
seconds: null # Also stop after so many seconds on the clock.
cpu: null # Also stop after so many seconds of processor time.
evaluations: null # Also stop after so many evaluations.
