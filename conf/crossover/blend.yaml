# Draw each gene from the interval between the parents', widened at both ends (BLX-α).
name: blend
alpha: 0.5 # The widening, as a share of the interval.
