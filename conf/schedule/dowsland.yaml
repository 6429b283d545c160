# Cool after each acceptance and heat after each rejection, which settles at one acceptance in `ratio` + 1.
name: dowsland
levels: 100 # M, the number of temperatures.
start: null # The first temperature.
ratio: 50 # k, the rejections that undo one acceptance.
rate: 0.01 # What an acceptance adds to 1/T, as a share of the first 1/T.
