# The best two of each two parents and their two children go on. This is the paper's elitist strategy.
name: family
