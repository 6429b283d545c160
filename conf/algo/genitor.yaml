# Genitor: select by rank, make one child, and let it replace the worst member.
name: genitor
population: 50 # The members.
coding: null # `direct` by default, or `gray` for methods that need bits. Choose it as coding=NAME.
selection: null # `rank` by default. Choose it as selection=NAME.
crossover: null # By default `uniform`; `pmx` on orders; `blend` on reals; `deal` on subsets. Choose it as crossover=NAME.
mutation: null # By default `flip`; `shift` on orders; `step` on numbers; `swap` on subsets; else `relabel`. Choose it as mutation=NAME.
rates: null # `fixed` by default. Choose it as rates=NAME.
replacement: null # `steady_state` by default. Choose it as replacement=NAME.
repetitions: 1 # The equal parts that the budget is cut into.
keep: 0.2 # γ, the best share that a new repetition keeps.
