# Count the ones, with a valley just before the optimum.
name: jump
