# Accept any loss with the same probability, at any temperature above 0.
name: independent
probability: 0.02 # The chance that a worse solution is accepted.
