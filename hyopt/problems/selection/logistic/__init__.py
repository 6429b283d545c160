"""The compiled logistic fit, and the payoff of its calls."""
