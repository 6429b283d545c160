# Quadratic assignment, from a QAPLIB file, or with 30 items and random symmetric matrices.
name: qap
