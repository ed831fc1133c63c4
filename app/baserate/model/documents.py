"""A forecast as JSON, and its way to and from the arrays."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from baserate.model.fields import Id, Number, Strict
from baserate.model.limits import LIMITS, past
from baserate.scoring.arrays import Floats
from baserate.scoring.distributions import FAMILIES
from baserate.scoring.forms import Form

if TYPE_CHECKING:
    FamilyName = str
else:
    FamilyName = Literal[tuple(FAMILIES)]

FORM_NAMES = (
    "probability",
    "probabilities",
    "answer",
    "quantiles",
    "interval",
    "samples",
    "distribution",
    "point",
)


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
        wanted = FAMILIES[self.family].parameters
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
    samples: Annotated[list[Number], Field(min_length=1)] | None = None
    distribution: Distribution | None = None
    point: Number | None = None

    @field_validator("probabilities", "quantiles", "samples", mode="before")
    @classmethod
    def _within_limit(cls, value: Any, info: Any) -> Any:
        limit = {"probabilities": "categories", "quantiles": "levels"}.get(
            info.field_name, "samples"
        )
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
        if self.probability is not None:
            return Form.PROBABILITY, (self.probability,)
        if self.probabilities is not None:
            positions = [labels.setdefault(label, len(labels)) for label in self.probabilities]
            return Form.PROBABILITIES, (*positions, *self.probabilities.values())
        if self.answer is not None and self.confidence is not None:
            return Form.ANSWER, (labels.setdefault(self.answer, len(labels)), self.confidence)
        if self.quantiles is not None:
            return Form.QUANTILES, (*map(float, self.quantiles), *self.quantiles.values())
        if self.interval is not None:
            return Form.INTERVAL, (self.interval.lower, self.interval.upper, self.interval.level)
        if self.samples is not None:
            return Form.SAMPLES, self.samples
        if self.distribution is not None:
            family = self.distribution.family
            parameters = [getattr(self.distribution, name) for name in FAMILIES[family].parameters]
            return Form[family.upper()], parameters
        return (Form.WITHDRAWAL, ()) if self.point is None else (Form.POINT, (self.point,))


def posted_document(form: Form, array: Floats, labels: Sequence[str]) -> dict[str, Any]:
    """Return a stored forecast as it was posted."""
    numbers = array.tolist()
    half = len(numbers) // 2
    match form:
        case Form.WITHDRAWAL:
            return {"withdraw": True}
        case Form.PROBABILITY | Form.POINT:
            return {form.name.lower(): numbers[0]}
        case Form.PROBABILITIES:
            named = [labels[int(position)] for position in numbers[:half]]
            return {"probabilities": dict(zip(named, numbers[half:], strict=True))}
        case Form.ANSWER:
            return {"answer": labels[int(numbers[0])], "confidence": numbers[1]}
        case Form.QUANTILES:
            return {"quantiles": dict(zip(map(repr, numbers[:half]), numbers[half:], strict=True))}
        case Form.INTERVAL:
            return {"interval": dict(zip(("lower", "upper", "level"), numbers, strict=True))}
        case Form.SAMPLES:
            return {"samples": numbers}
    family = form.name.lower()
    parameters = dict(zip(FAMILIES[family].parameters, numbers, strict=True))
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
