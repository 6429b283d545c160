# The best members stay, and children replace the others.
name: elitist
