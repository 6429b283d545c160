# Random search: independent draws from the problem's starting distribution.
name: random
