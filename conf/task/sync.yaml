# Log the saved runs that MLflow missed, once each.
name: sync
folder: null # Where to look for runs. By default, the outputs folder.
