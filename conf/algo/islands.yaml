# Populations that evolve apart, and exchange members at the end of each epoch.
name: islands
