# CHC: cross only distant parents, by HUX, keep the best distinct strings, and diverge once nothing changes.
name: chc
population: 50 # The members.
coding: null # `direct` by default, or `gray` for methods that need bits. Choose it as coding=NAME.
divergence: 0.35 # r, the share of bits that a restart flips.
