# Max-Cut, from a Gset file, or on a random graph of 800 nodes with five edges for each.
name: maxcut
