# Rank the settings of a sweep: a table, a tidy CSV and a report.
name: compare
