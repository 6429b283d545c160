# Any string at distance 1 to `size`, all equally likely. Scans sample those beyond distance 1.
name: hamming
size: 4 # The most bits that are flipped.
