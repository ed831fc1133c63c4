"""Gives new events their categories and levels."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from baserate.errors import Cause, Invalid
from baserate.files.cells.factors import as_read
from baserate.files.cells.reader import Reader
from baserate.files.layouts.events import Named, reject_keys
from baserate.files.layouts.values import ForecastValues
from baserate.model.batch import Batch
from baserate.model.events import Definition
from baserate.model.fields import id_problem
from baserate.model.import_options import split_names
from baserate.model.limits import LIMITS, past
from baserate.scoring.arrays import opens_run
from baserate.scoring.keys import number_tuples
from baserate.wording import counted, quoted


def with_categories(reader: Reader, named: Named, cells: ForecastValues | None) -> Named:
    """Take the categories from `categories=`, else from the columns, else from an event's rows."""
    layout, events = reader.layout, named.events
    categorical = events.of_kind("categorical")
    if reader.options.categories:
        ordered = Definition("categorical", _given(reader.options.categories), ordered=True)
        if not categorical.any():
            raise Invalid.at("categories", "the file has no categorical events")
        return replace(named, events=events.redefined(categorical, [ordered], 0))
    if not len(new := np.flatnonzero(categorical & named.is_new)):
        return named
    shared = dict.fromkeys([*layout["category_columns"], *layout["outcome_columns"]])
    sets, code = {tuple(shared): 0}, np.zeros(len(events), dtype=np.intp)
    if cells is not None and cells.labels and layout.item is not None:
        category = cells.item[:, 0]
        usable = np.array([not id_problem(label) for label in cells.labels])
        # "NA" beside a blank probability is a blank row, not a category.
        blank = reader.blank(reader.factor(layout.item).texts)[category]
        rows = np.flatnonzero(usable[category] & ~(blank & np.isnan(cells.values).all(axis=1)))
        rows = rows[number_tuples(named.codes[rows], category[rows])[1]]
        found: dict[int, dict[str, None]] = defaultdict(shared.copy)
        for key, label in zip(named.codes[rows].tolist(), category[rows].tolist(), strict=True):
            found[key][cells.labels[label]] = None
        code[list(found)] = [sets.setdefault(tuple(each), len(sets)) for each in found.values()]
    sizes, problems = np.array(list(map(len, sets)))[code[new]], {}
    for key in new[sizes > LIMITS.categories].tolist():
        problems[key] = past("categories", "categories", f"{named.name(key)} is ")
    for key in new[sizes < 2].tolist():
        text = f"there is no event {named.name(key)} yet, and a new one needs two categories"
        problems[key] = Cause("unknown_event", text, "an import takes them from {categories}")
    reject_keys(reader, named.codes, problems, list(layout["event"].values()))
    definitions = [Definition("categorical", each) for each in sets]
    return replace(named, events=events.redefined(new, definitions, code[new]))


def _given(text: str) -> tuple[str, ...]:
    categories = tuple(map(as_read, split_names(text)))
    for name in categories:
        if cause := id_problem(name):
            raise Invalid.at("categories", f"{quoted(name)} {cause}")
    if len(categories) > LIMITS.categories:
        raise Invalid.at("categories", past("categories", "categories"))
    if len(categories) < 2 or len(set(categories)) < len(categories):
        raise Invalid.at("categories", "must list two categories or more, each once")
    return categories


def with_usual_levels(reader: Reader, named: Named, batch: Batch) -> Named:
    """Give each new event the set of levels that most of its quantile forecasts use.

    A tie goes to the larger set, so that nobody narrows the task by answering less, and then to the
    set with lower levels, so that the order of the rows does not matter.
    """
    sets: dict[bytes, int] = {}
    used = np.full(len(batch), -1)
    for rows, _, numbers in batch.forecasts.blocks():
        if (size := numbers.shape[1] // 2) > LIMITS.levels:
            continue
        levels = numbers[:, :size]
        if (levels == levels[0]).all():
            used[rows] = sets.setdefault(np.sort(levels[0]).tobytes(), len(sets))
            continue
        whole = np.sort(levels, axis=1).view(f"V{8 * size}").ravel()
        distinct, which = np.unique(whole, return_inverse=True)
        numbered = [sets.setdefault(one.tobytes(), len(sets)) for one in distinct]
        used[rows] = np.array(numbered)[which]
    choices = [tuple(np.frombuffer(key).tolist()) for key in sets]

    event, used = batch.event[used >= 0], used[used >= 0]
    pairs, first = number_tuples(event, used)
    event, used = event[first], used[first]
    sizes = np.array([len(choice) for choice in choices], dtype=np.int64)
    rank = np.argsort(sorted(range(len(choices)), key=choices.__getitem__))
    order = np.lexsort((rank[used], -sizes[used], -np.bincount(pairs), event))
    best = order[opens_run(event[order])]
    best = best[named.is_new[event[best]]]
    definitions = [Definition("numeric", levels=choice) for choice in choices]
    if len(choices) > 1:
        scored = np.where(named.is_new, 0, np.inf)
        scored[event[best]] = sizes[used[best]]
        if count := int((batch.forecasts.width // 2 > scored[batch.event]).sum()):
            reader.note(
                "Levels that most of an event's forecasts lack are not scored. That shortens "
                f"{counted(count, 'forecast')}."
            )
    return replace(named, events=named.events.redefined(event[best], definitions, used[best]))
