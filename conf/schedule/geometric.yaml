# The temperature falls by equal factors.
name: geometric
levels: 100 # M, the number of temperatures.
start: null # The first temperature.
end: null # The last temperature.
