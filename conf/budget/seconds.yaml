# Time on the clock, without loading and compilation.
name: seconds
limit: 2.0 # Seconds.
target: null # Stop on reaching this value.
cpu: null # Also stop after so many seconds of processor time.
