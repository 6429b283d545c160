# The Boltzmann EDA: weigh members by exp(Δβ f), so that the distribution stays Boltzmann as β grows.
name: beda
population: 1000 # The members.
coding: null # `direct` by default, or `gray` for methods that need bits. Choose it as coding=NAME.
margins: true # Keep each bit's chance between 1/p and 1 − 1/p.
factors: null # Groups of bits, each drawn given its overlap with earlier ones. Learned if not given.
largest: 6 # The most bits in a learned factor.
step: 1 # Δβ, in units of one over the values' standard deviation.
exact_bits: 10 # The most bits for which the distribution is exact.
