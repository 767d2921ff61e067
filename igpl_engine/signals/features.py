"""The signals of some candidate items for one history, as the rows that the mixer reads."""

import numpy as np

from igpl_engine.runtime.compiler import helper, kernel, unsigned
from igpl_engine.runtime.lanes import load, repeat, store
from igpl_engine.signals.algebra import BANDS
from igpl_engine.signals.facts import SIZE
from igpl_engine.signals.index import Index
from igpl_engine.signals.links import BYTE, MOVES, Related
from igpl_engine.signals.spreading import AGREEING_LIKING, CLOSE_LATE, CLOSE_LIKING, LIKENESSES
from igpl_engine.signals.views import ALL, DISLIKED, LIKED, VIEWS

# A row is made of groups of VIEWS columns. In all but USERS and OTHERS, a group is one signal of each view.
WALK, USERS, NEAR, NEARER, NEAREST, NEAR_BACK, RIDGE = range(7)
BAND = RIDGE + 2
ANGLE = BAND + len(BANDS) - 1
NARROW_ANGLE, FITTED, MOVE = range(ANGLE + 1, ANGLE + 4)
TAGS, WORDS, OTHERS, ITSELF = range(MOVE + MOVES, MOVE + MOVES + 4)
GROUPS = ITSELF + 1
SPREAD = GROUPS * VIEWS
GUESS, SECOND_STEP, BEST_NEAR, BEST_ANGLE, LINKED, TASTE, MET_BY, MEAN_ANGLE = range(
    OTHERS * VIEWS, OTHERS * VIEWS + VIEWS
)
_ANGLE_WIDTH, _ANGLE_ROWS = 128, 192  # of the spectrum, and of the history
_TASTE_DAMPING = 10.0
f32 = np.float32


@helper
def _add(rows: np.ndarray, row: int, group: int, views: np.ndarray, source: int, weight: np.float32) -> None:
    at = row * SPREAD + group * VIEWS
    store(rows, at, load(rows, at, VIEWS) + repeat(weight, VIEWS) * load(views, source * VIEWS, VIEWS))


@helper
def _places(chosen: np.ndarray, n_items: int) -> np.ndarray:
    places = np.full(n_items, -1, np.int32)
    for place in range(len(chosen)):
        places[chosen[place]] = place
    return places


@kernel
def add_walks(index: Index, alike: np.ndarray, candidates: np.ndarray, rows: np.ndarray) -> None:
    """Sum the likenesses of each candidate's users."""
    links, masks = index.links, np.zeros((3, LIKENESSES), np.float32)
    for column in range(LIKENESSES):
        by_liking = column in (CLOSE_LIKING, AGREEING_LIKING)
        masks[1 if by_liking else 2 if column == CLOSE_LATE else 0, column] = 1
    plain, liking = load(masks, 0, LIKENESSES), load(masks, LIKENESSES, LIKENESSES)
    late = load(masks, 2 * LIKENESSES, LIKENESSES)
    for row in range(len(candidates)):
        start, stop = links.item_bounds[candidates[row]], links.item_bounds[candidates[row] + 1]
        total, met_by = repeat(f32(0), LIKENESSES), f32(0)
        for edge in range(unsigned(start), unsigned(stop)):
            user, lateness = np.uint32(links.item_users[edge]), f32(links.lateness[edge]) * f32(1 / BYTE)
            weight = plain + liking * repeat(f32(links.liking[edge]) * f32(1 / BYTE), LIKENESSES)
            weight = weight + late * repeat(lateness**4, LIKENESSES)
            total = total + weight * load(alike, user * LIKENESSES, LIKENESSES)
            met_by += f32(alike[user, ALL] > 0)
        store(rows, row * SPREAD, total * repeat(f32(stop - start + 2) ** f32(-0.25), LIKENESSES))
        rows[row, MET_BY] = met_by / f32(stop - start + 2)


@kernel
def add_related(
    index: Index,
    items: np.ndarray,
    views: np.ndarray,
    guess: np.ndarray,
    candidates: np.ndarray,
    rows: np.ndarray,
) -> None:
    """The signals that come from lists of related items, and from EASE."""
    near, moves, ranks, head = index.nearest, index.moves, index.ranks, len(index.ridge_units)
    row_of, source_of = _places(candidates, len(ranks)), _places(items, len(ranks))
    for source in range(len(items)):
        for entry in range(unsigned(near.bounds[items[source]]), unsigned(near.bounds[items[source] + 1])):
            row = int(np.int64(row_of[np.uint32(near.items[entry])]))
            if row >= 0:
                likeness = near.values[entry, 0]
                _add(rows, row, np.int64(NEAR), views, source, likeness)
                _add(rows, row, np.int64(NEARER), views, source, likeness * likeness)
                _add(rows, row, np.int64(NEAREST), views, source, near.values[entry, 1] ** 3)
                rows[row, BEST_NEAR] = max(rows[row, BEST_NEAR], likeness)
                rows[row, LINKED] += views[source, ALL]
        for entry in range(unsigned(moves.bounds[items[source]]), unsigned(moves.bounds[items[source] + 1])):
            row = int(np.int64(row_of[np.uint32(moves.items[entry])]))
            for move in range(MOVES if row >= 0 else 0):
                _add(rows, row, MOVE + move, views, source, moves.values[entry, move])
    for row in range(len(candidates)):
        item, step, reach = candidates[row], f32(0), f32(1e-3)
        for entry in range(unsigned(near.bounds[item]), unsigned(near.bounds[item + 1])):
            other, weight = np.uint32(near.items[entry]), near.values[entry, 1] ** 2
            if source_of[other] >= 0:
                _add(rows, row, np.int64(NEAR_BACK), views, np.int64(source_of[other]), weight)
            step, reach = step + weight * guess[other], reach + weight
        rows[row, GUESS], rows[row, SECOND_STEP] = guess[item], step / reach
        if source_of[item] >= 0:
            _add(rows, row, np.int64(ITSELF), views, np.int64(source_of[item]), f32(1))
        if ranks[item] < head:
            weights, units = index.ridge_weights[ranks[item]], index.ridge_units[ranks[item]]
            first = second = repeat(f32(0), VIEWS)
            for source in range(len(items)):
                rank = np.uint32(ranks[np.uint32(items[source])])
                if rank < head:
                    view = load(views, source * VIEWS, VIEWS)
                    first = first + view * repeat(f32(weights[rank, 0]), VIEWS)
                    second = second + view * repeat(f32(weights[rank, 1]), VIEWS)
            store(rows, row * SPREAD + RIDGE * VIEWS, first * repeat(units[0], VIEWS))
            store(rows, row * SPREAD + (RIDGE + 1) * VIEWS, second * repeat(units[1], VIEWS))


@helper
def spectral_place(index: Index, item: int) -> np.ndarray:
    return index.spectrum[min(index.ranks[item], len(index.spectrum) - 1)]


@helper
def degree_to(index: Index, item: int, power: float) -> np.float32:
    """The item's number of users, plus 2, to this power."""
    return (np.exp(index.facts[item, SIZE]) + f32(1)) ** f32(power)


@helper
def _inverse_length(vector: np.ndarray) -> np.float32:
    total = f32(1e-12)
    for column in range(_ANGLE_WIDTH):
        total += vector[column] * vector[column]
    return 1 / np.sqrt(total)


@kernel
def add_spectrum(
    index: Index, items: np.ndarray, views: np.ndarray, candidates: np.ndarray, rows: np.ndarray
) -> None:
    """Each view filtered to each band, and the angles between a candidate and the history's first items."""
    codes, count = np.zeros((BANDS[-1], VIEWS), np.float32), min(len(items), _ANGLE_ROWS)
    directions = np.zeros((-(-count // 16), _ANGLE_WIDTH, 16), np.float32)
    for source in range(len(items)):
        vector = spectral_place(index, items[source])
        view = load(views, source * VIEWS, VIEWS) * repeat(degree_to(index, items[source], -0.25), VIEWS)
        for column in range(BANDS[-1]):
            store(
                codes,
                column * VIEWS,
                load(codes, column * VIEWS, VIEWS) + view * repeat(vector[column], VIEWS),
            )
        if source < count:
            scale = _inverse_length(vector)
            for column in range(_ANGLE_WIDTH):
                directions[source // 16, column, source % 16] = vector[column] * scale
    cosines = np.empty(16, np.float32)
    for row in range(len(candidates)):
        vector = spectral_place(index, candidates[row])
        size = repeat(degree_to(index, candidates[row], 0.25), VIEWS)
        for band in range(len(BANDS) - 1):
            total = repeat(f32(0), VIEWS)
            for column in range(unsigned(BANDS[band]), unsigned(BANDS[band + 1])):
                total = total + load(codes, column * VIEWS, VIEWS) * repeat(vector[column], VIEWS)
            store(rows, row * SPREAD + (BAND + band) * VIEWS, total * size)
        wide = narrow = repeat(f32(0), VIEWS)
        scale, best, mean = _inverse_length(vector), f32(0), f32(0)
        for block in range(len(directions)):
            dots = repeat(f32(0), 16)
            for column in range(_ANGLE_WIDTH):
                dots = dots + load(directions, (block * _ANGLE_WIDTH + column) * 16, 16) * repeat(
                    vector[column], 16
                )
            store(cosines, 0, dots * repeat(scale, 16))
            for source in range(16 * block, min(16 * block + 16, count)):
                cosine = max(cosines[source % 16], f32(0.01)) * f32(items[source] != candidates[row])
                view, square = load(views, source * VIEWS, VIEWS), cosine * cosine
                wide, narrow = wide + view * repeat(square, VIEWS), narrow + view * repeat(square**4, VIEWS)
                best, mean = max(best, cosine), mean + cosines[source % 16]
        store(rows, row * SPREAD + ANGLE * VIEWS, wide)
        store(rows, row * SPREAD + NARROW_ANGLE * VIEWS, narrow)
        rows[row, BEST_ANGLE], rows[row, MEAN_ANGLE] = best, mean / max(count, 1)


@kernel
def add_tokens(
    tokens: Related,
    group: int,
    items: np.ndarray,
    views: np.ndarray,
    candidates: np.ndarray,
    rows: np.ndarray,
) -> None:
    """The cosine of each candidate's tokens with those of each view."""
    size = 0
    for item in items:
        for token in tokens.items[tokens.bounds[item] : tokens.bounds[item + 1]]:
            size = max(size, token + 1)
    slots, count = np.zeros(size, np.int32), 0
    for item in items:
        for token in tokens.items[tokens.bounds[item] : tokens.bounds[item + 1]]:
            count += slots[token] == 0
            slots[token] = slots[token] or count
    sums = np.zeros((count + 1, VIEWS), np.float32)
    for source in range(len(items)):
        for entry in range(tokens.bounds[items[source]], tokens.bounds[items[source] + 1]):
            at, weight = slots[tokens.items[entry]] * VIEWS, repeat(tokens.values[entry, 0], VIEWS)
            store(sums, at, load(sums, at, VIEWS) + weight * load(views, source * VIEWS, VIEWS))
    for row in range(len(candidates)):
        for entry in range(tokens.bounds[candidates[row]], tokens.bounds[candidates[row] + 1]):
            if tokens.items[entry] < size:
                _add(rows, row, group, sums, np.int64(slots[tokens.items[entry]]), tokens.values[entry, 0])


@kernel
def tastes(index: Index, items: np.ndarray, views: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """For each candidate, how much more of the history has its tags than of everyone's events, as a log."""
    tags, shares = index.tags, index.tag_shares
    counts, total = np.zeros(len(shares), np.float32), _TASTE_DAMPING
    for source in range(len(items)):
        weight = max(1 + 0.7 * (views[source, LIKED] - views[source, DISLIKED]) / views[source, ALL], 0)
        total += weight
        for tag in tags.items[tags.bounds[items[source]] : tags.bounds[items[source] + 1]]:
            counts[tag] += weight
    for tag in range(len(shares)):
        if counts[tag]:
            counts[tag] = np.log1p(counts[tag] / (_TASTE_DAMPING * (shares[tag] + 0.003)))
    found, absent = np.zeros(len(candidates), np.float32), np.log(_TASTE_DAMPING / total)
    for row in range(len(candidates)):
        own = tags.items[tags.bounds[candidates[row]] : tags.bounds[candidates[row] + 1]]
        for tag in own:
            found[row] += (counts[tag] + absent * min(shares[tag] * total, 1)) / np.sqrt(f32(len(own)))
    return found
