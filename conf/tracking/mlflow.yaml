# Log every run to MLflow: SQLite in outputs/, or tracking.uri.
name: mlflow
