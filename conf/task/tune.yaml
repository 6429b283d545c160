# Race a method's settings over instances, and test the winner against the defaults.
name: tune
runs: 500 # The most runs of the race.
tests: 30 # Pairs of further runs, of the winner and the defaults.
unseen: null # The instances that are kept for the test, evenly spread; by default a third.
space: '???' # The settings to tune, each as `{integer: [5, 200], log: true}`, `{real: [0, 1]}` or `{choice: [hux, uniform]}`.
instances: [] # The problems. A folder, a pattern or several values in `problem` fill this in.
