# Each number is a binary numeral, spread evenly over its range: in steps of (b − a) / (2^bits − 1).
name: binary
bits: 16 # The bits for a real. Integers get what the widest range needs.
