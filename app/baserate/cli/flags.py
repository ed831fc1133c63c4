"""Flags made from the API's own parameter models, so that each is declared once."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from baserate.cli.messages import as_flag, flag
from baserate.errors import BaserateError, Invalid
from baserate.model.fields import validated

Fields = dict[str, FieldInfo]

PANELS = {
    "ImportOptions": "Reading the file",
    "Scope": "Events and scores",
    "BoardParameters": "The board",
    "BoardFlags": "The board",
    "DiagnoseFlags": "The reports",
    "MonitorFlags": "The monitor",
    "HubOptions": "Reading the hub",
    "OneForecast": "One forecast",
    "OneResolution": "One resolution",
    "Output": "Output",
    "Address": "The service",
}


class BadFlag(typer.TyperException):
    exit_code = 2


def with_models(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each field of each parameter that is a pydantic model.

    The command gets the models, validated. A field that two models share is one flag for both.
    `Annotated[Model, ("a", "b")]` has flags for only those fields.
    """
    own = inspect.signature(command).parameters.values()
    models = {each.name: found for each in own if (found := _model(each.annotation))}
    parameters = {each.name: each for each in own if each.name not in models}
    plain = list(parameters)
    for model, fields in models.values():
        for name, field in fields.items():
            parameters.setdefault(name, _parameter(name, field, PANELS.get(model.__name__)))

    @functools.wraps(command)
    def run(**given: Any) -> None:
        filled = {name: _validated(*model, given) for name, model in models.items()}
        try:
            command(**{name: given[name] for name in plain}, **filled)
        except BaserateError as error:
            raise error.worded(as_flag, relocate) from None

    def relocate(location: str) -> str:
        """Name the flag for a parameter, or for a field of an item that flags gave."""
        name = location.removeprefix("/").partition("/")[0]
        return flag(name) if {name, f"{name}_"} & (parameters.keys() - plain) else location

    flags = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in parameters.values()]
    run.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flags}
    return run


def keywords(*models: BaseModel) -> dict[str, Any]:
    """Return the flags that were given, as the library's keywords."""
    return {name: getattr(model, name) for model in models for name in model.model_fields_set}


def _model(annotation: Any) -> tuple[type[BaseModel], Fields] | None:
    model, only = (
        get_args(annotation) if get_origin(annotation) is Annotated else (annotation, None)
    )
    if not (inspect.isclass(model) and issubclass(model, BaseModel)):
        return None
    return model, {name: model.model_fields[name] for name in only or model.model_fields}


def _validated(model: type[BaseModel], fields: Fields, given: dict[str, Any]) -> BaseModel:
    values = {
        field.alias or name: given[name]
        for name, field in fields.items()
        if given[name] is not None and given[name] is not False and given[name] != []
    }
    try:
        return validated(model, values)
    except Invalid as error:
        raise BadFlag(error.worded(as_flag, lambda name: name and flag(name)).detail) from None


def _parameter(name: str, field: FieldInfo, panel: str | None) -> inspect.Parameter:
    """Every value arrives as text, and the model alone judges it."""
    is_switch, repeats = field.annotation is bool, get_origin(field.annotation) is tuple
    choices = _choices(field.annotation)
    words = [field.description or ""]
    if choices:
        words.append(f"One of: {', '.join(choices)}.")
    if repeats:
        words.append("May be repeated.")
    elif field.default and not field.is_required():
        words.append(f"Default: {field.default}.")
    extra: Any = field.json_schema_extra or {}
    option = typer.Option(
        flag(name),
        help=" ".join(words),
        metavar=None if is_switch else "VALUE",
        envvar=extra.get("envvar"),
        rich_help_panel=panel,
    )
    kind = bool if is_switch else list[str] | None if repeats else str | None
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if is_switch else None,
        annotation=Annotated[kind, option],
    )


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    if isinstance(annotation, FieldInfo):
        extra: Any = annotation.json_schema_extra or {}
        return list(extra.get("enum", ()))
    return [choice for part in get_args(annotation) for choice in _choices(part)]
