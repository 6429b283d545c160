# The factorised distribution algorithm: UMDA with groups of bits that are drawn together.
name: fda
population: 1000 # The members.
coding: null # `direct` by default, or `gray` for methods that need bits. Choose it as coding=NAME.
margins: true # Keep each bit's chance between 1/p and 1 − 1/p.
share: 0.25 # The best share of the members that is selected.
factors: null # Groups of bits, each drawn given its overlap with earlier ones. Learned if not given.
largest: 6 # The most bits in a learned factor.
