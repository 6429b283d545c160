# Another neighborhood, whose longest moves are dropped as the temperature falls or the run goes on.
name: shrinking
