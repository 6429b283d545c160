# The primary config. Choose a file of a group as `algo=ga`, and change a setting as `algo.population=50` or `seed=7`.
# null leaves a setting to be chosen for the problem, and ??? has to be given. `--cfg job` shows what is in effect.
# The keys here and the groups' files are written from the components' classes by `make generate`.
defaults:
  - task: solve
  - problem: pneumonia14
  - algo: auto
  - tracking: mlflow
  - open_groups # Every other group of the registry, left open so that the algorithm picks what suits the problem.
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none
  - _self_

seed: 0 # Under an evaluation budget, it fixes the result.
repeats: 1 # Run seeds seed, seed + 1, ... inside one job.
resume: null # A run's folder, to continue it.
plugins: [] # Modules or .py files that register components.
outputs: outputs # The folder of runs, truth tables and MLflow's store.
sweep: null # A sweep's name. By default it comes from the plan.
best_known: null # A file of each instance's best known value.
grids: {} # A union of sweeps, each a mapping of overrides.
threads: null # By default all cores for built-in problems, and one for a function.
top_k: 20 # How many distinct solutions the result lists.
rescore: null # Replicates for each finalist in each fresh batch, on top of the budget. By default 4 to 200.
polish: true # End a choice of variables with add, drop and swap moves, on top of the budget.
store: null # Look repeated solutions up. By default on, unless the problem has move deltas.
on_stall: restart # What a method does once it only looks values up: `restart` or `stop`.
start: null # A solution, or a list of them, to start from.

hydra:
  job:
    name: hyopt
  run:
    dir: ${outputs}/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: ${outputs}/sweeps/${sweep}
    subdir: ""
  output_subdir: null # hyopt saves the config itself, without passwords.
