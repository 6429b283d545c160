# G-bit improvement: now and then, the most promising children climb to local optima and rejoin.
name: gbit
