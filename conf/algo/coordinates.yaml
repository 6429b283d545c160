# Search the whole range of every entry through one solution, and combine the best values of all.
name: coordinates
restart: best # When the lines give no more, go on from the best solution or a random one, or stop.
