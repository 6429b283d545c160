"""Rules for how many replicates of a noisy objective a solution gets."""

from abc import abstractmethod
from typing import ClassVar

from pydantic import Field

from hyopt.core.registry import Component, register

MAX_REPLICATES = 1_000_000


class Noise(Component):
    """A solution's replicates are pooled, so visiting it again costs only those that it still lacks."""

    group: ClassVar[str] = "noise"
    rescoring_share: ClassVar[float] = 0.25
    """The most that re-scoring takes of a budget that includes it."""

    shared: bool = Field(True, description="Give all solutions the same random numbers (the same splits).")

    def same_stream(self) -> bool:
        """Whether the k-th replicates of all solutions share their random numbers."""
        return self.shared

    @abstractmethod
    def ceiling(self, evaluations: int, progress: float) -> int:
        """The replicates that a good solution should have at this point of the run."""

    def opening(self, ceiling: int) -> int:
        """The replicates that any solution gets."""
        return ceiling

    def tolerance(self) -> float:
        """A solution within so many standard errors of the k-th best gets four times as many, up to the ceiling."""
        return 0.0


@register("noise", "fixed")
class FixedReplicates(Noise):
    """The same number for every solution."""

    source = "Fouskakis and Draper, section 2"
    replicates: int = Field(16, ge=1, le=MAX_REPLICATES, description="Replicates of each solution.")

    def ceiling(self, evaluations: int, progress: float) -> int:
        return self.replicates


@register("noise", "fresh")
class FreshReplicates(Noise):
    """One new replicate at each visit, for methods that average over many solutions and name one answer.

    Only the solutions of one batch share their random numbers, so no search can fit a particular draw.
    """

    rescoring_share = 0.08

    def same_stream(self) -> bool:
        return False

    def ceiling(self, evaluations: int, progress: float) -> int:
        return 1


@register("noise", "rising")
class RisingReplicates(Noise):
    """A number that rises geometrically over the budget. The leading solutions are topped up as it does."""

    source = "Fouskakis and Draper, section 3.3"
    start: int = Field(1, ge=1, le=MAX_REPLICATES, description="Replicates at the start.")
    end: int = Field(50, ge=1, le=MAX_REPLICATES, description="Replicates at the end.")

    def ceiling(self, evaluations: int, progress: float) -> int:
        return round(self.start * (self.end / self.start) ** min(progress, 1))


@register("noise", "adaptive")
class AdaptiveReplicates(Noise):
    """A few replicates, then four times as many for as long as the solution may belong among the top k.

    The paper gives only the idea. Here a solution contends while it is within `margin` standard errors
    of the k-th best; with shared random numbers, that is the error of its difference from the leader.
    """

    source = "Fouskakis and Draper, section 6"
    start: int = Field(8, ge=2, le=MAX_REPLICATES, description="Replicates that any solution gets.")
    most: int | None = Field(
        None,
        ge=2,
        le=MAX_REPLICATES,
        description="N*, the most that a solution gets. By default, the power of two under 1% of what is spent.",
    )
    margin: float = Field(1.0, ge=0, description="Standard errors within which a solution contends.")

    def ceiling(self, evaluations: int, progress: float) -> int:
        return self.most or min(max(self.start, (1 << (evaluations // 100).bit_length()) // 2), 4096)

    def opening(self, ceiling: int) -> int:
        return min(self.start, ceiling)

    def tolerance(self) -> float:
        return self.margin
