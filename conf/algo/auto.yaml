# Pick methods by the problem's space and noise, the budget and the start.
name: auto
