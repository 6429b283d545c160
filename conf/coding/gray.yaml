# A binary coding in which neighboring numbers differ in one bit.
name: gray
