# @package _global_
# A corner of +experiment=fouskakis_draper that takes about a minute: 25 settings with 10 seeds.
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
repeats: 10

grids:
  tabu:
    algo: tabu
    algo.preliminary: 3,9
    algo.intensification: 2,6
    algo.diversification: 2
    noise.most: 2,8
  sa:
    algo: sa
    schedule: geometric,straight
    schedule.start: 1,10
    schedule.end: 0.1
    noise.most: 2,8
  ga:
    algo: ga
    crossover: one_point,hux
    replacement: family,generational
    algo.population: 10,50
    noise.most: 8
  race: {algo: race}
