# Favour adding variables whose benefit outweighs their cost, and dropping the others.
name: guided
