# A binary coding in which neighboring numbers differ in one bit.
name: gray
bits: 16 # The bits for a real. Integers get what the widest range needs.
