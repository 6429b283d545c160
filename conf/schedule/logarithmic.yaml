# 1/T rises with log(level + 1).
name: logarithmic
levels: 100 # M, the number of temperatures.
start: null # The first temperature.
end: null # The last temperature.
