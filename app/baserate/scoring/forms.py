"""The table of forecast forms: what each one's numbers are, and how they are checked and read."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from baserate.errors import Cause
from baserate.scoring import standard, validity
from baserate.scoring.arrays import Bools, Floats, Ints, ranges
from baserate.scoring.forecasts import DISTRIBUTIONS, LEVEL_DECIMALS, Forecasts, Form, Kind, Shape
from baserate.scoring.validity import Check


@dataclass(frozen=True)
class FormSpec:
    """One form, as it is posted.

    A forecast's numbers are its `keys`, if the form has any, and then a value for each. `size` is
    the number of values, or else the name of the limit on it.

    The rules read only probabilities, quantiles at the event's levels, sorted samples and
    distributions. `standardise` turns a block of forecasts into one of those, unless it is one.
    """

    kind: Kind
    size: int | Literal["categories", "levels", "samples", "parameters"]
    checks: Callable[[Form, Floats], Iterator[Check]] = validity.finite
    keys: Literal["categories", "levels"] | None = None
    standardise: Callable[[Floats, Shape], Forecasts] | None = None
    may_lack_levels: bool = False


FORMS: dict[Form, FormSpec] = {
    # The chance that the event happens.
    Form.PROBABILITY: FormSpec("binary", 1, validity.probability),
    Form.PROBABILITIES: FormSpec(
        "categorical", "categories", validity.probabilities, "categories", standard.of_probabilities
    ),
    # One category, and the confidence in it. The other categories share the rest.
    Form.ANSWER: FormSpec("categorical", 1, validity.answer, "categories", standard.of_answer),
    Form.QUANTILES: FormSpec(
        "numeric",
        "levels",
        validity.quantiles,
        "levels",
        standard.of_quantiles,
        may_lack_levels=True,
    ),
    # The lower end, the upper end, and the chance of an outcome between them.
    Form.INTERVAL: FormSpec(
        "numeric", 3, validity.interval, None, standard.of_interval, may_lack_levels=True
    ),
    Form.SAMPLES: FormSpec("numeric", "samples", standardise=standard.of_samples),
    Form.POINT: FormSpec("numeric", 1),
    **{
        form: FormSpec("numeric", "parameters", validity.parameters)
        for form in DISTRIBUTIONS.values()
    },
}


def _by_code(test: Callable[[FormSpec], object]) -> Bools:
    return np.isin(np.arange(max(Form) + 1), [form for form in FORMS if test(FORMS[form])])


# These are lookup tables by form code: `HAS_KEYS[forecasts.form]` marks the forecasts with keys.
HAS_KEYS = _by_code(lambda spec: spec.keys)
HAS_CATEGORIES = _by_code(lambda spec: spec.keys == "categories")
HAS_LEVELS = _by_code(lambda spec: spec.keys == "levels")
_CONVERTED = _by_code(lambda spec: spec.standardise)
_MAY_LACK_LEVELS = _by_code(lambda spec: spec.may_lack_levels)


def _marked(forecasts: Forecasts, by_code: Bools) -> Bools:
    form = forecasts.form
    if len(form) > 1000 and form.min() == form.max():
        return np.full(len(form), by_code[form[0]])
    return by_code.take(form)


def tidy(forecasts: Forecasts) -> Forecasts:
    """Round levels, and put levels and categories in order, so that equal forecasts look equal."""
    keyed = _marked(forecasts, HAS_KEYS)
    if not keyed.any():
        return forecasts
    chosen, values = forecasts[keyed], forecasts.values
    for rows, _, numbers in chosen.blocks():
        keys, given = np.hsplit(numbers, 2)
        with np.errstate(over="ignore", invalid="ignore"):
            rounded = np.round(keys, LEVEL_DECIMALS)
        if (rounded != keys).any() or (keys[:, 1:] < keys[:, :-1]).any():
            order = np.argsort(rounded, axis=1)
            ordered = [np.take_along_axis(half, order, axis=1) for half in (rounded, given)]
            values = values.copy() if values is forecasts.values else values
            values[ranges(chosen.start[rows], chosen.width[rows])] = np.hstack(ordered).ravel()
    return replace(forecasts, values=values)


def invalid_rows(
    forecasts: Forecasts, shapes: Sequence[Shape], shape: Ints
) -> Iterator[tuple[Ints, Callable[[int], Cause]]]:
    """Yield the invalid rows of tidy forecasts, each once, with a function that explains a row."""

    def explain(cause: Callable[[Floats], str | Cause], row: int) -> Cause:
        said = cause(forecasts.numbers(row))
        return Cause("bad_forecast", said) if isinstance(said, str) else said

    for rows, form, numbers in forecasts.blocks(shape if len(shapes) > 1 else None):
        if form == Form.WITHDRAWAL:
            continue
        reported: Bools | None = None
        with np.errstate(all="ignore"):
            checks = list(_checks(form, numbers, shapes[shape[rows][0]]))
        for failed, cause in checks:
            if failed.any():
                fresh = failed if reported is None else failed & ~reported
                reported = failed if reported is None else failed | reported
                at = np.flatnonzero(fresh)
                invalid = at + rows.start if isinstance(rows, slice) else rows[at]
                yield invalid, partial(explain, cause)


def standardise(forecasts: Forecasts, shapes: Sequence[Shape], shape: Ints) -> Forecasts:
    """Convert valid, tidy forecasts to the forms that rules read. `shape` has one entry each."""
    if not (convert := _marked(forecasts, _CONVERTED)).any():
        return forecasts
    chosen = np.flatnonzero(convert)
    parts, origins = [forecasts[~convert].compact()], [np.flatnonzero(~convert)]
    for rows, form, numbers in forecasts[chosen].blocks(shape[chosen]):
        origins.append(chosen[rows])
        converted = FORMS[form].standardise
        assert converted
        parts.append(converted(numbers, shapes[shape[origins[-1][0]]]))
    back = np.empty(len(forecasts), dtype=np.intp)
    back[np.concatenate(origins)] = np.arange(len(forecasts))
    return Forecasts.join(parts)[back]


def incomplete(forecasts: Forecasts, shapes: Sequence[Shape], shape: Ints) -> Iterator[Ints]:
    """Yield the rows that lack one of their event's levels."""
    chosen = np.flatnonzero(_marked(forecasts, _MAY_LACK_LEVELS))
    for rows, form, numbers in forecasts[chosen].blocks(shape[chosen]):
        converted = FORMS[form].standardise
        assert converted
        yield chosen[rows][~converted(numbers, shapes[shape[chosen[rows][0]]]).present]


def _checks(form: Form, numbers: Floats, shape: Shape) -> Iterator[Check]:
    if (kind := FORMS[form].kind) == shape.kind:
        return FORMS[form].checks(form, numbers)
    name = "distribution" if form.is_distribution else form.name.lower()
    cause = f"the form '{name}' fits a {kind} event, and this one is {shape.kind}"
    return iter([(np.ones(len(numbers), dtype=bool), lambda _: cause)])
