# A number that rises geometrically over the budget. The leading solutions are topped up as it does.
name: rising
