# Each entry of a solution is a gene.
name: direct
