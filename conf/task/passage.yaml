# Exact times to the optimum: cool, or widen the neighborhood?
name: passage
