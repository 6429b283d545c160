# One temperature throughout; by default midway between the calibrated ones. 0 is greedy.
name: constant
levels: 100 # M, the number of temperatures.
temperature: null # T, which may be 0 or inf.
beta: null # 1/T instead, which may be 0 or inf.
