# The best members stay, and children replace the others.
name: elitist
elites: 2 # k, the members that stay.
