# Draw in proportion to scaled fitness. Equal members are drawn evenly.
name: proportional
