# β = a (t + b) at level t.
name: beta_linear
