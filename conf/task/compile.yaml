# Compile the kernels of all built-in methods and problems, on all cores, so that no later run waits.
name: compile
