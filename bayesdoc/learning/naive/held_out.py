r"""A model gives too high a score to a row that it has counted. A fair score comes from the other
rows. Naive Bayes finds it without a new fit, by subtracting the row from its class's counts. Both
`leave_one_out` and [calibration][bayesdoc.decision.calibration] use these scores.

Below, the row belongs to class $\omega_k$ and was counted $r$ times. Without weights or copies,
$r = 1$.

A calibration also learns from the rows. So `leave_one_out` divides them into ten folds, and
corrects each row's score by the calibration that was learned from the other nine. The counts lack
only the row itself. With at most 60 rows, a model that calibrates is fitted again for each row.
"""

import numpy as np

from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.inputs.sparse import (
    Rows,
    Sparse,
    blocks_of,
    entries,
    row_totals,
    tidied,
    times,
    with_entries,
)
from bayesdoc._core.types import Array, Floats, Mask
from bayesdoc.densities.multinomial import present
from bayesdoc.learning.examples import Summary
from bayesdoc.learning.naive.smoothing import smooth
from bayesdoc.learning.naive.tables import Table, remainder
from bayesdoc.learning.sample import HeldOut

TINY = 1e-300
FEW_WEIGHTS = 32  # up to which each gets its own pass over the absent features


def held_out_outcomes(N: Floats, alpha: Floats, y: Array, x: Array, r: Floats) -> Floats:
    r"""Subtracting a row from the counts gives the probability of its outcome $o$ without it.

    For the row's own class, the probability is

    $$
    % result: Held-out categorical estimate
    \hat P(x_j = o \mid \omega_k) = \frac{N_{kjo} - r + \alpha_j}{n_{kj} - r + m_j \alpha_j}
    $$

    Derivation:
        1. If no other row has the outcome, it is new to them. It then counts as missing, and a
           missing value has probability 1 in every class.
        2. The other classes never counted the row, so their estimates stay as they are.
        3. Its own class loses $r$ from the count of its outcome, and $r$ from the total.
        4. Divide. If no count is left and $\alpha_j = 0$, the outcomes get equal shares.

    Args:
        N: $N_{kjo}$ for one column $j$, of shape (K, m).
        alpha: $\alpha_j$.
        y: Each row's class $k$, of shape (n,).
        x: Each row's outcome $o$, or -1 if it is missing.
        r: Each row's $r$.
    """
    (K, m), n = N.shape, len(y)
    known = (x >= 0) & (remainder(N.sum(axis=0)[x], r) > 0)  # 1.
    table = np.column_stack([log(smooth(N, alpha)), np.zeros(K)])
    logs = table.take(np.where(known, x, m), axis=1)  # 2.
    count = remainder(N[y, x], r) + alpha  # 3.
    total = remainder(N.sum(axis=1)[y], r) + m * alpha
    own = np.divide(count, total, out=np.full(n, 1 / m), where=total > 0)  # 4.
    logs[y, np.arange(n)] = np.where(known, log(own), 0.0)
    return logs


def held_out_counts(
    a: Floats, log_a: Floats, X: Rows, out: Mask, y: Array, r: Floats, c: Floats | None = None
) -> Floats:
    r"""To hold a document out, subtract its words from the counts of its class.

    Let $a_{kj} = N_{kj} + \alpha_j$, and let the document have $m = \sum_j x_j$ words. For its own
    class,

    $$
    % result: Held-out multinomial likelihood
    \begin{aligned}
    &\ln P(x \mid \omega_k) \\
    &\quad = \sum_j x_j \ln (a_{kj} - r x_j) \\
    &\qquad - m \ln \Big( \sum_j a_{kj} - r m \Big)
    \end{aligned}
    $$

    Only the document's own words are visited, so a sparse matrix stays sparse.

    Derivation:
        1. A word is left out of the vocabulary if its count is missing. In a text, so is a word
           that no other text has. Such words leave every sum, for every class.
        2. Word $j$ has the probability $a_{kj} / \sum_i a_{ki}$, and occurs $x_j$ times. For the
           other classes nothing else changes, so $r = 0$ in the formula.
        3. The document's own class loses $r x_j$ from each word, and so $r m$ from the total.
        4. If the class has missing counts, its totals were scaled up to fill them in. Without the
           row, word $j$ has the scale $c_{kj} = (n_k - r) / (n_{kj} - r)$, where $n_{kj}$ of the
           $n_k$ rows have a known count. Use that scale in $a_{kj}$, and subtract $r c_{kj} x_j$.

    Args:
        a: $a_{kj}$, of shape (K, d).
        log_a: Its logarithm, transposed.
        X: The counts $x_j$, of shape (n, d), dense or sparse.
        out: Which of the stored counts are left out.
        y: Each row's class $k$, of shape (n,).
        r: Each row's $r$.
        c: $c_{kj}$, of shape (K, d). None stands for 1.
    """
    own, x = (y, np.arange(len(y))), np.where(out, 0.0, entries(X))  # 1.
    totals = a.sum(axis=1)[:, None] - _sums_at(X, out, a)
    m = _row_sums(X, x)
    scores = times(with_entries(X, x), log_a) - m * _log(totals)  # 2.
    lost = _by_entry(X, r) * (x if c is None else _own_cells(c, X, y) * x)  # 3 and 4.
    words = _log(_own_cells(a, X, y) - lost)
    scores[own] = _row_sums(X, x * words) - m * _log(totals[own] - _row_sums(X, lost))
    return scores


def held_out_flags(
    yes: Floats, no: Floats, B: Rows, missing: Mask, r: Floats, r_absent: float
) -> Floats:
    r"""To hold a row of flags $b_j$ out, subtract it from one of the two counts of each feature.

    Feature $j$ is present in $N_{kj}$ of the $n_{kj}$ rows of the class in which it is known. Let
    $u_j = N_{kj} + \alpha_j$ and $v_j = n_{kj} - N_{kj} + \alpha_j$. Then

    $$
    % result: Held-out Bernoulli likelihood
    \begin{aligned}
    &\ln P(x \mid \omega_k) \\
    &\quad = \sum_{j :\, b_j = 1} \ln \frac{u_j - r}{u_j + v_j - r} \\
    &\qquad + \sum_{j :\, b_j = 0} \ln \frac{v_j - r}{u_j + v_j - r}
    \end{aligned}
    $$

    Derivation:
        1. A feature that is present loses $r$ from its count of presence, and from its total.
        2. One that is absent loses $r$ from its count of absence instead. That term is the same
           for every row of the class that has this $r$.
        3. So add those terms up once, over all the features. Each row then takes away the terms
           of the features that are present or missing in it, and a sparse matrix stays sparse.

    Args:
        yes: $u_j$, of shape (d,).
        no: $v_j$, of shape (d,).
        B: The flags, of shape (n, d), dense or sparse.
        missing: Which of the stored flags are missing.
        r: Each row's $r$.
        r_absent: The $r$ that the rows share, for step 2.
    """
    b, j, r = entries(B), B.indices if isinstance(B, Sparse) else slice(None), _by_entry(B, r)
    shown = _log(yes[j] - r) - _log(yes[j] + no[j] - r)  # 1.
    absent = _log(no - r_absent) - _log(yes + no - r_absent)  # 2.
    scores: Floats = absent.sum() + _row_sums(B, b * shown - (b | missing) * absent[j])  # 3.
    return scores


def score_outcomes(table: Table, alpha: Floats, codes: Array, rows: HeldOut) -> Floats:
    """Score one column of categories, whose `codes` are NaN where a value is missing."""
    if not table.outcomes:
        return np.zeros((len(table.counts), len(codes)))
    x = np.fmax(codes, -1.0).astype(np.intp)
    return held_out_outcomes(table.counts, alpha, rows.codes, x, rows.removed)


def score_counts(
    N: Floats, alpha: Floats, rows: HeldOut, c: Floats | None = None, *, words: bool = False
) -> Floats:
    """Score rows of counts. Among `words`, one that only a single row has is left out."""
    X, y, _, r = rows
    a, in_all = N + alpha, N.sum(axis=0, keepdims=True)
    log_a, scores = _log(np.ascontiguousarray(a.T)), np.empty((len(N), len(y)))
    for block in blocks_of(X, len(N), least=512):
        part = tidied(X[block])
        x = entries(part)
        if words:
            out = (
                remainder(_own_cells(in_all, part, 0 * y[block]), _by_entry(part, r[block]) * x)
                == 0
            )
        else:
            out = np.isnan(x)
        scores[:, block] = held_out_counts(a, log_a, part, out, y[block], r[block], c)
    return scores


def score_flags(
    yes: Floats, no: Floats, threshold: float | None, rows: HeldOut
) -> tuple[Floats, Mask]:
    """Score rows of flags, from smoothed counts, and mark those whose weights had to be rounded."""
    X, y, _, r = rows._replace(X=tidied(rows.X))
    B, missing = with_entries(X, present(X, threshold)), np.isnan(entries(X))
    log_total = _log(yes + no)
    log_yes, log_no = _log(yes) - log_total, _log(no) - log_total
    scores = log_no.sum(axis=1)[:, None] + times(B, (log_yes - log_no).T)
    scores -= _sums_at(X, missing, log_no)
    shared = r
    if len(set(r.tolist())) > FEW_WEIGHTS:
        digits, power = np.frexp(r)
        shared = np.ldexp(np.floor(digits * 16) / 16, power)
    order = np.lexsort((shared, y))
    starts = np.flatnonzero((np.diff(y[order]) != 0) | (np.diff(shared[order]) != 0)) + 1
    gaps = with_entries(X, missing)
    for group in np.split(order, starts) if len(y) else ():
        k, own = y[group[0]], (B[group], entries(gaps[group]), r[group], shared[group[0]])
        scores[k, group] = held_out_flags(yes[k], no[k], *own)
    return scores, shared != r


def without_lone_rows(
    scores: Floats, inexact: Mask | bool, summary: Summary, rows: HeldOut
) -> tuple[Floats, Mask]:
    """Rule out a row's class if it has no other rows, and mark the rows that no class allows."""
    alone = remainder(summary.counts[rows.codes], rows.removed) == 0
    scores[rows.codes[alone], np.flatnonzero(alone)] = -np.inf
    # With α = 0, the other rows may make a row impossible in every class.
    scores[:, impossible := np.isneginf(scores).all(axis=0)] = np.nan
    return scores, np.asarray(impossible | inexact)


def _log(values: Floats) -> Floats:
    """Take logarithms that stay finite, so that 0 times one is 0. Only α = 0 reaches the floor."""
    return np.log(np.maximum(values, TINY))


def _by_entry(X: Rows, values: Array) -> Array:
    """Spread one value for each row over that row's entries."""
    return values.repeat(X.row_sizes()) if isinstance(X, Sparse) else values[:, None]


def _own_cells(table: Floats, X: Rows, y: Array) -> Floats:
    """Look up each entry's column, in the row of `table` that belongs to its class."""
    if isinstance(X, Sparse):
        return table.take(_by_entry(X, y.astype(np.intp) * X.shape[1]) + X.indices)
    return table[y]


def _row_sums(X: Rows, values: Floats) -> Floats:
    if not isinstance(X, Sparse):
        return row_totals(X, values)
    sums, filled = np.zeros(len(X)), X.row_sizes() > 0
    sums[filled] = np.add.reduceat(values, X.indptr[:-1][filled])
    return sums


def _sums_at(X: Rows, chosen: Mask, table: Floats) -> Floats:
    """Add up each class's row of `table`, over the columns of each row's chosen entries."""
    if not chosen.any():
        return np.zeros((len(table), len(X)))
    if not isinstance(X, Sparse):
        return times(chosen, table.T)
    at = np.flatnonzero(chosen)
    columns = table.take(X.indices[at], axis=1).T
    few = Sparse(np.ones(len(at)), np.arange(len(at)), at.searchsorted(X.indptr), (len(X), len(at)))
    return times(few, columns)
