# Give one entry any other label.
name: relabel
