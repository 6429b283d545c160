# Serve MLflow's UI on the loopback address.
name: ui
