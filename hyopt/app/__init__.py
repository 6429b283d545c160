"""The command line: the only place that imports Hydra or MLflow."""
