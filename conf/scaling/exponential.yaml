# g = exp(βf), computed from the gap to the best so that it cannot overflow.
name: exponential
beta: null # β; by default 1 over the values' standard deviation.
