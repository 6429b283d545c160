# Genitor: select by rank, make one child, and let it replace the worst member.
name: genitor
