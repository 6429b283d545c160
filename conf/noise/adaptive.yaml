# A few replicates, then four times as many for as long as the solution may belong among the top k.
name: adaptive
shared: true # Give all solutions the same random numbers (the same splits).
start: 8 # Replicates that any solution gets.
most: null # N*, the most that a solution gets. By default, the power of two under 1% of what is spent.
margin: 1.0 # Standard errors within which a solution contends.
