# Any string at distance 1 to `size`, all equally likely. Scans sample those beyond distance 1.
name: hamming
