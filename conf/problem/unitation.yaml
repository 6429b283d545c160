# Any function of the number of ones.
name: unitation
