# @package _global_
# The main methods on 20 generated instances of five classic problems. `task=compare` then ranks them.
# The budget is processor time, since a scored move costs far less than a whole evaluation.
budget: {name: cpu, limit: 0.2}
threads: 1
repeats: 5

grids:
  qap: &each {problem: qap, problem.n: "20,50", problem.instance: "1,2", algo: "auto,sa,tabu,ls,ga,random"}
  tsp: {<<: *each, problem: tsp, problem.n: "100,400"}
  flowshop: {<<: *each, problem: flowshop, problem.n: "20,50"}
  maxcut: {<<: *each, problem: maxcut, problem.n: "200,800"}
  qubo: {<<: *each, problem: qubo, problem.n: "100,500"}
