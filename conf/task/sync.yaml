# Log the saved runs that MLflow missed.
name: sync
