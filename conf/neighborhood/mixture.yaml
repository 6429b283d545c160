# Several neighborhoods, with weights that change evenly from `start` to `end` over the run.
name: mixture
