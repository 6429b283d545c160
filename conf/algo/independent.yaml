# Independent searches from different starts, of which the best wins.
name: independent
