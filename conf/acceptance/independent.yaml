# Accept any loss with the same probability, at any temperature above 0.
name: independent
