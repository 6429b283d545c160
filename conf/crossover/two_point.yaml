# Exchange the piece between two random cuts.
name: two_point
