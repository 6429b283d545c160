# β = a exp(bt) at level t.
name: beta_exponential
