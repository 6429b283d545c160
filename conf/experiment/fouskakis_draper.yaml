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
  # A half fraction of five inputs at two levels, at each N*, and its centre.
  tabu_1: &tabu
    {algo: tabu, noise.most: "2,8,32",
     algo.repetitions: 3, algo.preliminary: 3, algo.intensification: 2, algo.restarts: 0, algo.diversification: 2}
  tabu_2: {<<: *tabu, algo.repetitions: 3, algo.preliminary: 3, algo.intensification: 2, algo.restarts: 4, algo.diversification: 6}
  tabu_3: {<<: *tabu, algo.repetitions: 3, algo.preliminary: 3, algo.intensification: 6, algo.restarts: 0, algo.diversification: 6}
  tabu_4: {<<: *tabu, algo.repetitions: 3, algo.preliminary: 3, algo.intensification: 6, algo.restarts: 4, algo.diversification: 2}
  tabu_5: {<<: *tabu, algo.repetitions: 3, algo.preliminary: 9, algo.intensification: 2, algo.restarts: 0, algo.diversification: 6}
  tabu_6: {<<: *tabu, algo.repetitions: 3, algo.preliminary: 9, algo.intensification: 2, algo.restarts: 4, algo.diversification: 2}
  tabu_7: {<<: *tabu, algo.repetitions: 3, algo.preliminary: 9, algo.intensification: 6, algo.restarts: 0, algo.diversification: 2}
  tabu_8: {<<: *tabu, algo.repetitions: 3, algo.preliminary: 9, algo.intensification: 6, algo.restarts: 4, algo.diversification: 6}
  tabu_9: {<<: *tabu, algo.repetitions: 12, algo.preliminary: 3, algo.intensification: 2, algo.restarts: 0, algo.diversification: 6}
  tabu_10: {<<: *tabu, algo.repetitions: 12, algo.preliminary: 3, algo.intensification: 2, algo.restarts: 4, algo.diversification: 2}
  tabu_11: {<<: *tabu, algo.repetitions: 12, algo.preliminary: 3, algo.intensification: 6, algo.restarts: 0, algo.diversification: 2}
  tabu_12: {<<: *tabu, algo.repetitions: 12, algo.preliminary: 3, algo.intensification: 6, algo.restarts: 4, algo.diversification: 6}
  tabu_13: {<<: *tabu, algo.repetitions: 12, algo.preliminary: 9, algo.intensification: 2, algo.restarts: 0, algo.diversification: 2}
  tabu_14: {<<: *tabu, algo.repetitions: 12, algo.preliminary: 9, algo.intensification: 2, algo.restarts: 4, algo.diversification: 6}
  tabu_15: {<<: *tabu, algo.repetitions: 12, algo.preliminary: 9, algo.intensification: 6, algo.restarts: 0, algo.diversification: 6}
  tabu_16: {<<: *tabu, algo.repetitions: 12, algo.preliminary: 9, algo.intensification: 6, algo.restarts: 4, algo.diversification: 2}
  tabu_centre: {<<: *tabu, algo.repetitions: 6, algo.preliminary: 6, algo.intensification: 4, algo.restarts: 2, algo.diversification: 4, noise.most: 8}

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
