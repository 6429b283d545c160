# Methods take turns, and the next goes to the one that has spent least in vain for its share.
name: portfolio
members: [sa, ga] # The methods. The first begins.
shares: null # How the members split the budget while none progresses; equally by default.
turn: 10 # The steps of a turn, for each entry of a solution.
opening: 0 # The least steps of the very first turn.
discount: 0.03 # The share of a successful turn that is charged.
