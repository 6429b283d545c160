# Score the rows of a new file with the rule that a run saved.
name: predict
