# A number that rises geometrically over the budget. The leading solutions are topped up as it does.
name: rising
shared: true # Give all solutions the same random numbers (the same splits).
start: 1 # Replicates at the start.
end: 50 # Replicates at the end.
