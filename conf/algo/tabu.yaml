# Tabu search: always move to the best neighbor, but do not undo a recent move unless that beats the best.
name: tabu
