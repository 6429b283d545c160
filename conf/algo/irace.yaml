# Iterated racing: draw candidates near the elites, and drop each as soon as its ranks show it to be worse.
name: irace
races: 6 # The equal parts of the budget.
elites: 3 # The most entrants that go on to the next race.
opening: 2 # The replicates before the first test.
confidence: 0.9 # Of the one-sided test that drops an entrant.
