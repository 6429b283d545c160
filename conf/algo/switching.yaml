# Parallel chains while most proposals pass, then one chain with simultaneous proposals.
name: switching
