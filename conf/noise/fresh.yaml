# One new replicate at each visit, for methods that average over many solutions and name one answer.
name: fresh
shared: true # Give all solutions the same random numbers (the same splits).
