# 1/T rises with log(level + 1).
name: logarithmic
