# Each number is a binary numeral, spread evenly over its range: in steps of (b − a) / (2^bits − 1).
name: binary
