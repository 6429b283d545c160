"""How a choice of variables is shown."""
