# Serve MLflow's UI to this machine alone, until Ctrl-C.
name: ui
port: 5000 # The port on the loopback address.
