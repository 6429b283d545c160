# 1/T rises by equal amounts, which is Lundy and Mees's rule T / (1 + βT).
name: reciprocal
levels: 100 # M, the number of temperatures.
start: null # The first temperature.
end: null # The last temperature.
