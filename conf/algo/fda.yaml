# The factorised distribution algorithm: UMDA with groups of bits that are drawn together.
name: fda
