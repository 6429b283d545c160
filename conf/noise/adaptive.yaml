# A few replicates, then four times as many for as long as the solution may belong among the top k.
name: adaptive
