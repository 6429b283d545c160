"""The record of finished outer folds."""

from hyopt.migrations.format import Format

FOLDS = Format()
