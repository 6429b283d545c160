# Keep the mean, and give the best μ times as much, or less where the worst would fall below 0.
name: linear
copies: 2 # μ, the copies that the best member expects.
