"""Logging to MLflow, and reading runs back."""
