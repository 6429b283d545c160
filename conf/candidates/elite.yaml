# The best moves of earlier scans and a part of the rest, whose better moves displace the worst elite.
name: elite
