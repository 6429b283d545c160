# Draw each gene from the interval between the parents', widened at both ends (BLX-α).
name: blend
