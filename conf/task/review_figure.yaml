# Figures 1 to 3 of Fouskakis and Draper.
name: review_figure
