# Differential evolution that adapts its own rates: step towards a good member and along a difference of two.
name: de
population: 40 # The members.
coding: null # `direct` by default, or `gray` for methods that need bits. Choose it as coding=NAME.
leaders: 0.2 # The best share, towards which members step.
