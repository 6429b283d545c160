# Draw in proportion to scaled fitness. Equal members are drawn evenly.
name: proportional
scaling: null # `linear` by default. Choose it as scaling=NAME.
