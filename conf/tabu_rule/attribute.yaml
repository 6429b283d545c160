# A dynamic size, which is larger for the more attractive moves: those that improved the value.
name: attribute
