# Draw all subsets by size (1), the cooling schedules (2), or a run of annealing (3).
name: review_figure
number: 1 # The figure.
splits: 32 # For each subset in Figure 1. The paper has 500.
