# Genetic local search: each child climbs to a local optimum.
name: gls
population: 10 # The members.
coding: null # `direct` by default, or `gray` for methods that need bits. Choose it as coding=NAME.
selection: null # `tournament` by default. Choose it as selection=NAME.
crossover: null # By default `uniform`; `pmx` on orders; `blend` on reals; `deal` on subsets. Choose it as crossover=NAME.
mutation: null # By default `flip`; `shift` on orders; `step` on numbers; `swap` on subsets; else `relabel`. Choose it as mutation=NAME.
rates: null # `fixed` by default. Choose it as rates=NAME.
replacement: null # `distinct` by default, which is elitist. Choose it as replacement=NAME.
repetitions: 1 # The equal parts that the budget is cut into.
keep: 0.2 # γ, the best share that a new repetition keeps.
improver: null # The single-solution method.
effort: 10 # The most steps for one child, in sizes of its neighborhood.
share: 1 # The best share of a brood that is improved.
period: 1 # Improve in one generation out of so many.
