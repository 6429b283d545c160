"""Learning which entries belong together, from the way that they vary among good solutions."""

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.spaces import Space

MAX_LINKED = 1000
"""Clustering takes the square of the entries, so of more than these a random choice is clustered."""
_MAX_PAIRS = 1000
_INSEPARABLE = 1e-4
"""Entries at this distance or less always change together."""


def linkage_tree(members: Array, space: Space, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Cluster the entries that vary among the members, by average linkage.

    Returns
    -------
    positions
        The entries, ordered so that each cluster is a run of them.
    clusters
        The start and end of each run, the smallest first. The root is left out, and so are the parts of a
        cluster whose entries always change together.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    varying = rng.permutation(np.flatnonzero((members != members[0]).any(axis=0)))[:MAX_LINKED]
    if (count := len(varying)) < 2:
        return varying, np.empty((0, 2), np.int64)
    distances = 1 - dependence(members[:, varying], space, rng)
    merges = linkage(squareform(np.maximum(distances, 0), checks=False), "average")
    leaves, children = leaves_list(merges), merges[:, :2].astype(np.int64)
    starts = np.argsort(leaves).tolist()
    for left in children[:, 0].tolist():
        starts.append(starts[left])
    sizes = np.concatenate([np.ones(count), merges[:, 3]]).astype(np.int64)
    nodes = rng.permutation(children[merges[:, 2] > _INSEPARABLE].ravel())
    nodes = nodes[np.argsort(sizes[nodes], kind="stable")]
    first = np.take(starts, nodes)
    return varying[leaves], np.column_stack([first, first + sizes[nodes]])


def dependence(members: Array, space: Space, rng: np.random.Generator) -> Floats:
    """For each two columns, a number that is near 0 if they are independent and 1 if either fixes the other.

    On bits it is the squared correlation. Otherwise it is the correlation, over pairs of members, of how far
    the pair lies apart in each column. That needs no table of counts, however many values an entry has.
    """
    if space.kind == "bits":
        return _correlations(members) ** 2
    one = rng.integers(len(members), size=min(len(members) ** 2, _MAX_PAIRS))
    other = rng.integers(len(members), size=len(one))
    gaps = members[one] - members[other]
    return _correlations(np.abs(gaps) if space.kind == "integers" else gaps != 0)


def _correlations(columns: Array) -> Floats:
    centred = columns - columns.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    # Rounded, so that ties are broken alike whatever the order in which the matrix product sums.
    return np.round(centred.T @ centred, 6)
