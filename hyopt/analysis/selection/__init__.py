"""From a search for variables to a rule, and its worth for new cases."""
