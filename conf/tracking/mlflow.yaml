# Log every run to MLflow.
name: mlflow
uri: '' # The store. By default MLFLOW_TRACKING_URI, or SQLite in outputs/mlflow.db.
experiment: hyopt # MLflow's experiment.
