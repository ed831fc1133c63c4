"""The JSON forms of a forecast, and their conversion to and from arrays."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from baserate.model.fields import Id, Number, Strict
from baserate.model.limits import LIMITS, past
from baserate.scoring.arrays import Floats
from baserate.scoring.forecasts import DISTRIBUTIONS, Form
from baserate.scoring.forms import FORMS

if TYPE_CHECKING:
    FamilyName = str
else:
    FamilyName = Literal[tuple(DISTRIBUTIONS)]

# The field that holds each form. All distribution families share one field.
FORM_NAMES = tuple({"distribution" if f.is_distribution else f.name.lower(): f for f in FORMS})


class Interval(Strict):
    lower: Number
    upper: Number
    level: Number = Field(description="The probability inside, such as 0.9.")


class Distribution(Strict):
    """A family, with exactly its own parameters."""

    family: FamilyName
    mean: Number | None = None
    sd: Number | None = None
    meanlog: Number | None = None
    sdlog: Number | None = None
    df: Number | None = None
    location: Number | None = None
    scale: Number | None = None
    shape: Number | None = None
    rate: Number | None = None
    a: Number | None = None
    b: Number | None = None
    lower: Number | None = None
    upper: Number | None = None
    size: Number | None = None

    @model_validator(mode="after")
    def _has_its_parameters(self) -> Self:
        wanted = DISTRIBUTIONS[self.family].family.parameters
        if {name for name, value in self if value is not None} != {"family", *wanted}:
            raise ValueError(f"a {self.family} distribution takes exactly: {', '.join(wanted)}")
        return self


class ForecastForm(Strict):
    """A forecast in exactly one form. `answer` goes with `confidence`."""

    probability: Number | None = None
    probabilities: Annotated[dict[Id, Number], Field(min_length=1)] | None = None
    answer: Id | None = None
    confidence: Number | None = None
    quantiles: Annotated[dict[str, Number], Field(min_length=1)] | None = None
    interval: Interval | None = None
    samples: Annotated[list[Number], Field(min_length=1, fail_fast=True)] | None = None
    distribution: Distribution | None = None
    point: Number | None = None

    @field_validator("probabilities", "quantiles", "samples", mode="before")
    @classmethod
    def _within_limit(cls, value: Any, info: Any) -> Any:
        limit = str(FORMS[Form[info.field_name.upper()]].size)
        if isinstance(value, list | dict) and len(value) > getattr(LIMITS, limit):
            raise ValueError(past(limit, f"{limit} in a forecast"))
        return value

    @field_validator("quantiles")
    @classmethod
    def _levels_are_numbers(cls, value: dict[str, float] | None) -> dict[str, float] | None:
        for level in value or ():
            try:
                float(level)
            except ValueError:
                raise ValueError(f"a level must be a number such as 0.5, not {level!r}") from None
        return value

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if (self.answer is None) != (self.confidence is None):
            raise ValueError("answer and confidence go together")
        if len(given := self._given()) != 1:
            found = f"; found {' and '.join(given)}" if given else ""
            raise ValueError(f"give exactly one of {', '.join(FORM_NAMES)}{found}")
        return self

    def _given(self) -> list[str]:
        fields = self.__dict__
        return [name for name in FORM_NAMES if fields[name] is not None]

    @property
    def form_name(self) -> str:
        return self._given()[0]

    def pack(self, labels: dict[str, int]) -> tuple[Form, Sequence[float]]:
        """Return the form and its numbers. Categories are numbered in `labels`, which grows."""
        name, given = self.form_name, getattr(self, self.form_name)
        if name == "withdraw":
            return Form.WITHDRAWAL, ()
        if name == "distribution":
            names = DISTRIBUTIONS[given.family].family.parameters
            return Form[given.family.upper()], [getattr(given, each) for each in names]
        form = Form[name.upper()]
        return form, CODECS[form].pack(self, lambda label: labels.setdefault(label, len(labels)))


class Codec(NamedTuple):
    """`pack` is given a function that numbers a category, and `unpack` the categories by number."""

    pack: Callable[[Any, Callable[[str], int]], Sequence[float]]
    unpack: Callable[[list[float], Sequence[str]], dict[str, Any]]


def _by_key(numbers: list[float], name: Callable[[float], str]) -> dict[str, float]:
    half = len(numbers) // 2
    return dict(zip(map(name, numbers[:half]), numbers[half:], strict=True))


CODECS: dict[Form, Codec] = {
    Form.PROBABILITY: Codec(lambda f, _: [f.probability], lambda x, _: {"probability": x[0]}),
    Form.PROBABILITIES: Codec(
        lambda f, number: [*map(number, f.probabilities), *f.probabilities.values()],
        lambda x, labels: {"probabilities": _by_key(x, lambda at: labels[int(at)])},
    ),
    Form.ANSWER: Codec(
        lambda f, number: [number(f.answer), f.confidence],
        lambda x, labels: {"answer": labels[int(x[0])], "confidence": x[1]},
    ),
    Form.QUANTILES: Codec(
        lambda f, _: [*map(float, f.quantiles), *f.quantiles.values()],
        lambda x, _: {"quantiles": _by_key(x, repr)},
    ),
    Form.INTERVAL: Codec(
        lambda f, _: [f.interval.lower, f.interval.upper, f.interval.level],
        lambda x, _: {"interval": dict(zip(Interval.model_fields, x, strict=True))},
    ),
    Form.SAMPLES: Codec(lambda f, _: f.samples, lambda x, _: {"samples": x}),
    Form.POINT: Codec(lambda f, _: [f.point], lambda x, _: {"point": x[0]}),
}


def posted_document(form: Form, array: Floats, labels: Sequence[str]) -> dict[str, Any]:
    """Return a stored forecast as it was posted."""
    if form == Form.WITHDRAWAL:
        return {"withdraw": True}
    if not form.is_distribution:
        return CODECS[form].unpack(array.tolist(), labels)
    family = form.name.lower()
    parameters = dict(zip(DISTRIBUTIONS[family].family.parameters, array.tolist(), strict=True))
    return {"distribution": {"family": family, **parameters}}


def standard_document(
    form: Form, array: Floats, labels: Sequence[str], levels: Sequence[float]
) -> dict[str, Any] | None:
    """Return a standardised forecast as the rules read it, or None if it says nothing."""
    if form == Form.PROBABILITIES:
        return {"probabilities": dict(zip(labels, array.tolist(), strict=True))}
    if form == Form.QUANTILES:
        return {"quantiles": dict(zip(map(repr, levels), array.tolist(), strict=True))}
    return posted_document(form, array, labels) if form > Form.INCOMPLETE else None
