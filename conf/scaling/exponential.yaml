# g = exp(βf), computed from the gap to the best so that it cannot overflow.
name: exponential
