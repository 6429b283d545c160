# 1/T rises by equal amounts, which is Lundy and Mees's rule T / (1 + βT).
name: reciprocal
