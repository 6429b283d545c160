# Several neighborhoods, with weights that change evenly from `start` to `end` over the run.
name: mixture
members: null # By default `swap` with `flip`, with `relabel`, or with `shift` and `two_opt`; or `strides`.
start: null # A weight for each; by default its size.
end: null # The final weights, if they change.
