"""Which variables are worth collecting: the expected-utility problem."""
