"""When runs reach target values: the ECDF over targets, and expected running times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hyopt.analysis.records import Record
from hyopt.core.arrays import Floats

AXES = ("evaluations", "seconds")
DISTANCES = (*10.0 ** (-np.arange(1, 21) / 5), 0.0)
"""The default targets, as the share that is left of the way from an instance's worst start to its best known value."""
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Attainment:
    """Each instance has one target for each level, easiest first."""

    runs: pd.DataFrame
    levels: Floats
    are_gaps: bool
    """Whether a level is a gap from the best known value, and not one of `DISTANCES`."""
    targets: pd.DataFrame
    """The values, by instance and level."""
    times: dict[str, Floats]
    """For each axis, when each run first had each target, or infinity."""

    @classmethod
    def of(
        cls,
        runs: pd.DataFrame,
        records: Sequence[Record],
        instances: pd.DataFrame,
        gaps: Sequence[float] = (),
    ) -> Attainment:
        levels = np.unique(np.array(gaps or DISTANCES, float))[::-1]
        sign = instances["maximize"].map({True: 1, False: -1})
        signs, best = sign[runs["instance"]].to_numpy(), sign * instances["best_known"]
        gains = [
            own * np.array(each["curve"]["values"], float) for own, each in zip(signs, records, strict=True)
        ]
        starts = pd.Series([next(iter(each[~np.isnan(each)]), np.nan) for each in gains], runs.index)
        scale = (
            best.abs() if gaps else (best - starts.groupby(runs["instance"]).min()).clip(lower=0).fillna(0)
        )
        targets = pd.DataFrame(best.to_numpy()[:, None] - np.outer(scale, levels), best.index, levels)
        wanted = (targets - _ROUNDING * targets.abs()).loc[runs["instance"]].to_numpy()
        times = {axis: np.empty(wanted.shape) for axis in AXES}
        for row, (record, gain) in enumerate(zip(records, gains, strict=True)):
            places = np.searchsorted(np.fmax.accumulate(np.fmax(gain, -np.inf)), wanted[row])
            for axis in AXES:
                times[axis][row] = np.array([*record["curve"][axis], np.inf], float)[places]
        return cls(runs, levels, bool(gaps), targets.mul(sign, axis=0), times)

    def ecdf(self, axis: str = "evaluations", settings: Sequence[str] | None = None) -> pd.DataFrame:
        """For each setting, the share of pairs of a run and a target that are reached by each point of an axis."""
        times, last = self.times[axis], max(self.runs[axis].max(), 1e-6)
        grid = np.geomspace(np.clip(times.min(), last * 1e-6 if axis == "seconds" else 1, last), last, 120)
        grid = np.unique(grid.round() if axis == "evaluations" else grid)
        rows, shares = self.runs.groupby("setting").indices, {}
        for setting in rows if settings is None else settings:
            own = np.sort(times[rows[setting]], axis=None)
            shares[setting] = np.searchsorted(own, grid, side="right") / len(own)
        return pd.DataFrame(shares, pd.Index(grid, name=axis))

    def running_times(self, by: Sequence[str] = ("setting", "instance")) -> pd.DataFrame:
        """For each level: all that the runs spent until they reached the target or ended, over their successes."""
        groups = [self.runs[key] for key in by]

        def totals(numbers: Floats) -> pd.Series:
            frame = pd.DataFrame(numbers, self.runs.index, pd.Index(self.levels, name="level"))
            return frame.groupby(groups).sum().stack(future_stack=True)

        reached = np.isfinite(self.times["evaluations"])
        table = pd.DataFrame({"runs": totals(np.ones(reached.shape, int)), "successes": totals(reached)})
        for axis in AXES:
            spent = np.where(reached, self.times[axis], self.runs[[axis]].to_numpy())
            table[f"expected_{axis}"] = totals(spent) / table["successes"]
        table = table.reset_index()
        if "instance" in by:
            places = (
                self.targets.index.get_indexer(table["instance"]),
                self.targets.columns.get_indexer(table["level"]),
            )
            table.insert(len(by) + 1, "target", self.targets.to_numpy()[places])
        return table
