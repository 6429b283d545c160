# The primary config. Each component's defaults are in its class: see docs/components.md.
defaults:
  - task: solve
  - problem: pneumonia14
  - algo: auto
  - tracking: mlflow
  - open_groups # Every other group of the registry, left open so that the algorithm picks what suits the problem.
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none
  - _self_

repeats: 1 # Run seeds seed, seed + 1, ... inside one job.
resume: null # A run's folder.
plugins: [] # Modules or .py files that register components.
outputs: outputs # The folder of runs, sweeps, truth tables and the MLflow database.
sweep: null # A sweep's name. By default the same command gives the same name, and so continues the sweep.
grids: {} # A study as a union of sweeps, each a mapping of overrides.

hydra:
  job:
    name: hyopt
  run:
    dir: ${outputs}/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: ${outputs}/sweeps/${sweep}
    subdir: ""
  output_subdir: null # hyopt saves the config itself, without passwords.
