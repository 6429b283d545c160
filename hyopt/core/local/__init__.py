"""Moving one solution at a time: the walker, and how its moves are scored."""
