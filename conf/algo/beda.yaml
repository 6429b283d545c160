# The Boltzmann EDA: weigh members by exp(Δβ f), so that the distribution stays Boltzmann as β grows.
name: beda
