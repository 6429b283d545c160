"""Truth tables. One that is stored under an earlier fingerprint is found by that: see `fingerprint`."""

from hyopt.migrations.format import Format

TRUTH = Format()
