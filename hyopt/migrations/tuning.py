"""The file of a tuning's runs."""

from hyopt.migrations.format import Format

RUNS = Format()
