# β = a log(t + b) at level t.
name: beta_logarithmic
