# A level ends after so many acceptances, or at its cap: an equal share of the budget that is left.
name: acceptances
count: null # Acceptances; by default ten for each entry of a solution.
