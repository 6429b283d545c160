# Linkage learning with optimal mixing (GOMEA) on a population pyramid (P3), which has no size to set.
name: gomea
cohort: 4 # The solutions of the first cohort.
