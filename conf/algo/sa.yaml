# Simulated annealing: accept worse neighbors less and less often. The best solution seen is returned.
name: sa
neighborhood: null # By default what suits the problem. Choose it as neighborhood=NAME.
heuristic_start: false # Start from the problem's quick guess, if it has one.
schedule: null # `geometric` by default. Choose it as schedule=NAME.
level_length: null # `fixed` by default. Choose it as level_length=NAME.
acceptance: null # `metropolis` by default. Choose it as acceptance=NAME.
proposal: null # `random` by default, unless the problem advises another. Choose it as proposal=NAME.
coolings: 1 # Runs through the schedule, in equal parts. A chain that stalls goes on to the next.
warmth: 1 # A factor on the calibrated first temperature. Lower it for a good start.
