"""Methods that run other methods, side by side or in turn."""
