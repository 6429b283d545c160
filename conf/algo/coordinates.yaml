# Search the whole range of every entry through one solution, and combine the best values of all.
name: coordinates
separable_only: false # Search once, and stop if the entries are seen to interact.
