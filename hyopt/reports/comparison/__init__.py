"""How a comparison of settings is shown."""
