# Add a normal step to a gene, on a scale drawn evenly on the log scale, so that both coarse and fine ones occur.
name: step
