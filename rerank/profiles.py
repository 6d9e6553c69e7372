"""A pair's profile: how it changed, as a point to cluster or to compare with a bank's pairs.

The encoder's query alone confuses a light edit with a heavy one of the same kind, so plain measures
of the change stand beside it.
"""

import numpy as np

from .degree import Change

# For each measure of `Change`: its weight, and an amount added to its standard deviation so that
# scaling does not blow up a nearly constant measure. Tuned on polish_dev and templates_dev.
_WEIGHTS = np.array(Change(1.5, 1, 1, 1.5, 0, 0.6, 0.2), np.float32)
_LEAST_SPREADS = np.array(Change(0.03, 0.03, 0.03, 0.05, 0.2, 0.02, 0.3), np.float32)
_SHARES = 3  # the first three measures are shares, and the rest are log ratios


def profiles(changes: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Join each pair's measures, (pairs, measures), and query, (pairs, width), into one row.

    The measures are those of `Change`. Small shares are spread out, and large ratios compressed.
    """
    shares, ratios = changes[:, :_SHARES], changes[:, _SHARES:]
    return np.hstack(
        [np.sqrt(shares + 0.01), np.arcsinh(2 * ratios) / 2, queries], dtype=np.float32
    )


def profile_scales(offsets: np.ndarray, query_weight: float = 1) -> np.ndarray:
    """The factor for each column of a profile, of shape (columns,).

    Once scaled, the measures have a total variance of about one, and the query of `query_weight`
    squared. `offsets`, of shape (pairs, columns), are some profiles minus their mean.
    """
    measures, queries = np.split(offsets, [len(_WEIGHTS)], axis=1)
    by_measure = _WEIGHTS / np.linalg.norm(_WEIGHTS) / (measures.std(axis=0) + _LEAST_SPREADS)
    by_query = query_weight / np.sqrt(queries.var(axis=0).sum() + 1e-3)
    return np.append(by_measure, np.full(queries.shape[1], by_query)).astype(np.float32)
