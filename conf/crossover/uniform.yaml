# Exchange each gene with probability 1/2. The paper's example draws a mask for each child; here they share one.
name: uniform
