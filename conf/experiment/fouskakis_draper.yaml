# @package _global_
# Section 6 of Fouskakis and Draper: 49 tabu, 108 annealing and 144 GA settings, and race. See docs/study.md.
defaults:
  - override /problem: pneumonia14
  - override /budget: cpu
  - override /noise: adaptive
  - override /neighborhood: flip
  - override /proposal: cyclic
  - override /tabu_rule: constant
  - override /selection: proportional

budget: {limit: 0.06}
noise: {shared: false, start: 2}
threads: 1
polish: false # The study compares the methods alone.
rescore: 4 # Recovery is scored before this, so more would only cost time.
repeats: 30

grids:
  # The repetitions go on until the budget is spent, since a fixed number of them would end some runs early.
  tabu:
    algo: tabu
    algo.preliminary: 3,9
    algo.intensification: 2,6
    algo.restarts: 0,4
    algo.diversification: 2,6
    noise.most: 2,8,32
  tabu_centre: {algo: tabu, algo.preliminary: 6, algo.intensification: 4, algo.restarts: 2, algo.diversification: 4, noise.most: 8}

  sa: &sa
    algo: sa
    schedule: straight,geometric,reciprocal,logarithmic
    schedule.start: 1
    schedule.end: 0.1,0.001
    algo.coolings: 1,3,9
    noise.most: 2,8,32
  sa_hot: {<<: *sa, schedule.start: 10, schedule.end: 0.1}

  ga_cleared: &ga
    algo: ga
    crossover: one_point,uniform,hux
    rates.crossover: 0.3,0.9
    replacement: family,generational
    algo.population: 10,50
    algo.repetitions: 2,6
    algo.keep: 0
    noise.most: 2,8
  ga_kept: {<<: *ga, algo.repetitions: 2, algo.keep: 1}

  race: {algo: race}
