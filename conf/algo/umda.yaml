# The univariate marginal distribution algorithm: draw each bit at its frequency among the better members.
name: umda
population: 128 # The members.
coding: null # `direct` by default, or `gray` for methods that need bits. Choose it as coding=NAME.
margins: true # Keep each bit's chance between 1/p and 1 − 1/p.
share: 0.5 # The best share of the members that is selected.
