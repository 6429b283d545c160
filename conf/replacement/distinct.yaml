# The best of members and children go on, with no duplicates while there are enough others.
name: distinct
children_first: true # Let children win ties, so that plateaus are crossed.
