"""What the evaluator is made of: counting, storing and scoring batches of solutions."""
