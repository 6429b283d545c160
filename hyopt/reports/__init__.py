"""Terminal output, plots and HTML pages."""
