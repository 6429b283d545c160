# Each neighbor in turn, so that all are tried before any is tried again.
name: cyclic
