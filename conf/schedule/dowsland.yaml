# Cool after each acceptance and heat after each rejection, which settles at one acceptance in `ratio` + 1.
name: dowsland
