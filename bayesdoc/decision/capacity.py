r"""Four payments look suspicious, and there is time to review only one. Which should it be?

The [minimum-risk rule](risk.md) decides each example alone, so it may ask for more reviews than can
be done. An action has a **capacity** if it can be taken only so often. The examples then compete
for its places, and the aim is the least *total* risk. The answer is still the minimum-risk rule,
once each limited action is charged a **price**.
"""

import math
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.labels import position
from bayesdoc._core.types import EPS, Array, Floats, Indices, Mask

SAMPLE, ROUNDS = 4096, 20  # examples and rounds that find the first prices

Capacity: TypeAlias = Mapping[Any, int | float] | None
"""How often each limited action may be taken: a whole number of rows, or a float share of them."""


def fill_places(savings: Floats, places: int) -> tuple[Mask, float]:
    r"""Give one action's places to the examples that save the most by it.

    Let the action $\alpha_a$ have $m$ places. The **saving** of example $x_t$ is
    $s_t = \min_{i \ne a} R(\alpha_i \mid x_t) - R(\alpha_a \mid x_t)$. Sort the savings, so that
    $s_{(1)}$ is the largest. The total risk is least if the action goes to those that exceed

    $$
    % result: Price of a place
    \pi = \max\big(s_{(m+1)},\ 0\big)
    $$

    One more place would lower the total risk by this price $\pi$.

    Derivation:
        1. An example with no place takes the best of the other actions. If the set $S$ gets the
           places, the total risk is therefore

            $$
            \sum_t \min_{i \ne a} R(\alpha_i \mid x_t) - \sum_{t \in S} s_t
            $$

        2. The first sum does not depend on $S$. The second has at most $m$ terms, so it is greatest
           when they are the $m$ largest savings, without any that are negative.
        3. One more place would add the next saving, $s_{(m+1)}$, if that is positive.
        4. Examples whose saving equals the price are interchangeable. The earliest of them take
           any places that are left.

    Args:
        savings: $s_t$, of shape (n,).
        places: $m$.

    Returns:
        Whether each example gets a place, and $\pi$.
    """
    # Steps 2 and 3: a partition needs no sort.
    rank = len(savings) - places - 1
    price = max(float(np.partition(savings, rank)[rank]), 0.0) if rank >= 0 else 0.0
    placed = savings > price
    # Step 4.
    if left := places - np.count_nonzero(placed):
        placed[np.flatnonzero(savings == price)[:left]] = True
    return placed, price


def exchange_places(risks: Floats, held: Indices) -> tuple[Indices, Floats]:
    r"""Exchange places among several actions until the total risk is least.

    Write $R_{it}$ for $R(\alpha_i \mid x_t)$. Action 0 stands for the best unlimited action. An
    empty place counts as an example whose every risk is 0, so each action is always full. The
    cheapest move of an example from action $i$ to action $k$ costs

    $$
    % result: Exchange rule for several capacities
    c_{ik} = \min_{t \text{ held by } i} \big(R_{kt} - R_{it}\big)
    $$

    The total risk is least just when no cycle of moves $i \to k \to \dots \to i$ has a negative
    cost. The price $\pi_k$ is then minus the cost of the cheapest path from 0 to $k$.

    Derivation:
        1. A cycle takes one example from each of its actions and gives each another. It keeps every
           count, so a cycle of negative cost is an improvement.
        2. Take the second cheapest move at each step of the cycle, then the third, and so on. Every
           such round that still has a negative cost is a further improvement.
        3. Any other assignment has the same counts, so as many examples enter each action as leave
           it. Its moves therefore split into cycles. If no cycle is negative, it is no better.
        4. One more place in action $k$ lets a chain of moves start at 0 and end at $k$. The
           cheapest chain is what that place saves.

    Args:
        risks: $R_{it}$, finite, of shape (actions, n), with the empty places among the examples.
        held: The action that holds each example at the start, of shape (n,).

    Returns:
        The action that holds each example at the end, and $\pi_k$ for each action.
    """
    members = [np.flatnonzero(held == i) for i in range(len(risks))]
    moves = [_moves(risks, own, i) for i, own in enumerate(members)]
    c = np.array([costs.min(axis=1, initial=np.inf) for costs in moves])
    # Steps 1 and 3.
    while cycle := _negative_cycle(c):
        steps = list(zip(cycle, np.roll(cycle, -1), strict=True))
        # Step 2.
        leaving = _worthwhile([moves[i][k] for i, k in steps])
        if not leaving[0].any():
            break
        movers = [members[i][flags] for i, flags in zip(cycle, leaving, strict=True)]
        # Arrivals take the places that were left.
        for j, i in enumerate(cycle):
            spots = np.flatnonzero(leaving[j])
            members[i][spots], moves[i][:, spots] = movers[j - 1], _moves(risks, movers[j - 1], i)
            c[i] = moves[i].min(axis=1)
    result = np.empty_like(held)
    for i, own in enumerate(members):
        result[own] = i
    # Step 4: lengthen the paths a move at a time.
    paths = np.append(0, c[0, 1:])
    for _ in members:
        paths = np.minimum(paths, (paths[:, None] + c).min(axis=0))
    return result, np.maximum(-paths, 0) + 0.0


def _moves(risks: Floats, examples: Indices, source: int) -> Floats:
    """Cost each move from one action, rounded up so that rounding alone starts no exchange."""
    own = risks.take(examples, axis=1)
    costs: Floats = own - own[source] + 4 * EPS * (abs(own) + abs(own[source]))
    return costs


def _negative_cycle(c: Floats) -> list[int]:
    """Find a short cycle of steeply negative cost, or none if no cycle is negative."""
    walks, last_steps, best, found = c, [], 0.0, (0, 0)
    for length in range(2, len(c) + 1):
        longer = walks[:, :, None] + c
        walks = longer.min(axis=1)
        last_steps.append(longer.argmin(axis=1))
        # With the half, a walk that joins two cycles never beats the better of them.
        if (slope := walks.diagonal().min() / (length - 0.5)) < best:
            best, found = slope, (length, int(walks.diagonal().argmin()))
        if best < 0 and length >= 4:
            break
    if not best:
        return []
    length, start = found
    cycle = [start]
    for before in reversed(last_steps[: length - 1]):
        cycle.append(int(before[start, cycle[-1]]))
    return cycle[::-1]


def _worthwhile(steps: list[Floats]) -> list[Mask]:
    """Given the costs of the moves at each step of a cycle, mark those of its negative rounds."""
    cheapest = [float(costs.min()) for costs in steps]
    # A move is of no use if the cheapest at every other step cannot pay for it.
    bounds = [-math.fsum(cheapest[:j] + cheapest[j + 1 :]) for j in range(len(steps))]
    useful = [np.sort(costs[costs <= bound]) for costs, bound in zip(steps, bounds, strict=True)]
    most = min(map(len, useful))
    rounds = np.count_nonzero(sum(costs[:most] for costs in useful) < 0)
    marks = []
    for costs, ranked in zip(steps, useful, strict=True):
        last = ranked[rounds - 1] if rounds else -np.inf
        marks.append(costs < last)
        marks[-1][np.flatnonzero(costs == last)[: rounds - np.count_nonzero(marks[-1])]] = True
    return marks


def allot(fallback: Floats, limited: Floats, places: list[int]) -> tuple[Indices, Indices, Floats]:
    """Share out the places of L actions, whose risks have shape (L, n).

    `fallback` is each example's least risk among the unlimited actions. Return the examples that
    get a place, which of the L actions each gets, and the L prices.
    """
    with np.errstate(invalid="ignore"):
        savings = fallback - limited
    if fallback.max() == np.inf:
        savings[np.isnan(savings)] = -np.inf
    if len(places) == 1:
        placed, price = fill_places(savings[0], places[0])
        rows = np.flatnonzero(placed)
        return rows, np.zeros(len(rows), np.intp), np.array([price])
    # If more examples than there are places save more by an action, one of those is left out, and
    # would use that action better. So only the best few for each action compete.
    total = sum(places) + 1
    rows = np.flatnonzero(np.any([fill_places(each, total)[0] for each in savings], axis=0))
    held, prices = _assign(np.vstack([fallback[rows], limited.take(rows, axis=1)]), places)
    winners = np.flatnonzero(held)
    return rows[winners], held[winners] - 1, prices[1:]


def _assign(risks: Floats, places: list[int]) -> tuple[Indices, Floats]:
    """Find each example's action and the prices, where action 0 has no limit."""
    if risks.max() == np.inf:  # such an action costs more than any chain of moves can save
        forbidden = np.isinf(risks)
        risks[forbidden] = 4 * len(risks) * abs(risks[~forbidden]).max(initial=0) or 1
    held, prices = _first_assignment(risks, places)
    # Only close calls are exchanged. The result is the best if no other example would then move.
    margins, count = _margins(risks, held, prices), SAMPLE + len(held) // 64
    close = np.zeros(len(held), bool)
    while True:
        rank = min(count, len(held) - 1)
        close |= margins <= np.partition(margins, rank)[rank]
        empty = places - np.bincount(held, minlength=len(risks))[1:]
        rows = np.flatnonzero(close)
        held[rows], prices = _exchange(risks.take(rows, axis=1), held[rows], empty)
        margins, count = _margins(risks, held, prices[:, None]), 4 * count
        if (close | (margins >= 0)).all():
            return held, prices


def _exchange(risks: Floats, held: Indices, empty: Indices) -> tuple[Indices, Floats]:
    """Run `exchange_places` with this many empty places in each limited action."""
    # Action 0 has an empty place for every example that could come back to it.
    spare = np.append(np.count_nonzero(held) + 1, np.minimum(empty, len(held) + 1))
    padded = np.hstack([risks, np.zeros((len(risks), spare.sum()))])
    found, prices = exchange_places(padded, np.append(held, np.arange(len(spare)).repeat(spare)))
    return found[: len(held)], prices


def _margins(risks: Floats, held: Indices, prices: Floats) -> Floats:
    """Find what each example would lose, at these prices, by its best move."""
    margins = np.empty(len(held))
    for rows in row_blocks(len(held), 4 * len(risks)):
        charged = np.add(risks[:, rows], prices, order="C")
        cells = held[rows] * charged.shape[1] + np.arange(charged.shape[1])
        own = charged.take(cells)
        charged.ravel()[cells] = np.inf
        margins[rows] = charged.min(axis=0) - own
    return margins


def _first_assignment(risks: Floats, places: list[int]) -> tuple[Indices, Floats]:
    """Start near the best assignment, with prices that a sample of the examples has settled."""
    prices, step = np.zeros((len(risks), 1)), risks.shape[1] // SAMPLE
    if step > 1:
        sample, shares = risks[:, ::step].copy(), [room // step for room in places]
        for _ in range(ROUNDS):
            before = prices.copy()
            _fill_in_turn(sample, shares, prices)
            if (prices == before).all():
                break
    return _fill_in_turn(risks, places, prices), prices


def _fill_in_turn(risks: Floats, places: list[int], prices: Floats) -> Indices:
    """Let each action choose its examples at the others' prices, and update its own price."""
    held, charged = np.zeros(risks.shape[1], np.intp), risks + prices
    for k, room in enumerate(places, 1):
        charged[k] = np.inf
        placed, prices[k] = fill_places(charged.min(axis=0) - risks[k], room)
        np.add(risks[k], prices[k], out=charged[k])
        np.maximum(held, k * placed, out=held)
    return held


def read_capacity(capacity: Capacity, actions: Array, n: int) -> Iterator[tuple[int, int]]:
    """Yield each limited action's position, and its number of places among n examples."""
    if not isinstance(capacity, Mapping):
        raise ValueError(
            "capacity must be a dict from actions to limits, such as {'review': 50} for a count "
            f"or {{'review': 0.05}} for a share; got {capacity!r}."
        )
    for action, limit in capacity.items():
        where = position(actions, action, "action (named in capacity=)")
        number = isinstance(limit, Real) and not isinstance(limit, bool) and limit >= 0
        if number and isinstance(limit, Integral):
            yield where, int(limit)
        elif number and limit <= 1:
            # A share is rounded down, but 0.29 × 100 falls short of 29 only by rounding.
            rounding = float(np.finfo(limit).eps) if isinstance(limit, np.float32) else EPS
            yield where, int(float(limit) * n * (1 + 2 * rounding))
        else:
            raise ValueError(
                f"The capacity of {action!r} must be a whole number of rows, such as 50, or a "
                f"share from 0.0 to 1.0; got {limit!r}."
            )
