"""Reading a user's files, and turning their cells into checked and coded variables."""
