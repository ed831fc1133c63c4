"""Reads the tasks declared in a hub's optional `hub-config` folder."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from baserate.errors import Invalid
from baserate.files.table import plain

TASKS = "hub-config/tasks.json"
ADMIN = "hub-config/admin.json"
UNORDERED = ("nominal", "binary", "compositional")


@dataclass
class Config:
    """`values` holds each task id's declared values, and `later` the ids that some rounds lack.

    `categories` holds each pmf target's categories in order, or None where they have no order.
    Those of a task that names no target are under "". `time_units` is by target too.
    """

    model_output: str = "model-output"
    values: dict[str, set[str]] = field(default_factory=dict)
    later: set[str] = field(default_factory=set)
    round_ids: list[str] = field(default_factory=list)
    target_ids: list[str] = field(default_factory=list)
    categories: dict[str, list[str] | None] = field(default_factory=dict)
    time_units: dict[str, str] = field(default_factory=dict)

    @property
    def target_id(self) -> str:
        return next(iter(self.target_ids), "target")

    @property
    def category_names(self) -> set[str]:
        return {name for names in self.categories.values() for name in names or ()}


def read_config(folder: Path) -> Config:
    config = Config()
    for name, read in ((ADMIN, _read_admin), (TASKS, _read_tasks)):
        if not (folder / name).is_file():
            continue
        try:
            read(json.loads((folder / name).read_bytes()), config)
        except json.JSONDecodeError as error:
            raise Invalid.at(f"{name}, line {error.lineno}", f"not JSON: {error.msg}") from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise Invalid.at(name, "does not follow the hubverse schema") from None
    return config


def _read_admin(admin: Any, config: Config) -> None:
    config.model_output = str(admin.get("model_output_dir") or config.model_output)


def _read_tasks(tasks: Any, config: Config) -> None:
    rounds = []
    for each in tasks["rounds"]:
        if each.get("round_id_from_variable"):
            config.round_ids.append(plain(each["round_id"]))
        for task in each["model_tasks"]:
            _read_task(task, config)
        rounds.append(
            {plain(id) for task in each["model_tasks"] for id in task.get("task_ids", ())}
        )
    config.later = {name for name in config.values if any(name not in ids for ids in rounds)}


def _read_task(task: Any, config: Config) -> None:
    ids = {plain(name): _declared(values) for name, values in task.get("task_ids", {}).items()}
    for name, values in ids.items():
        config.values.setdefault(name, set()).update(values)

    kinds: dict[str, str | None] = dict.fromkeys(ids.get("target", ()))
    for target in task.get("target_metadata") or ():
        keys = {plain(name): str(key) for name, key in (target.get("target_keys") or {}).items()}
        config.target_ids += [name for name in keys if name not in config.target_ids]
        if keys or not kinds:
            kinds[next(iter(keys.values()), "")] = target.get("target_type")
        if unit := target.get("time_unit"):
            config.time_units[next(iter(keys.values()), "")] = str(unit)
    if pmf := task.get("output_type", {}).get("pmf"):
        for target, kind in (kinds or {"": None}).items():
            listed = [*(config.categories.get(target) or ()), *_declared(pmf["output_type_id"])]
            config.categories[target] = None if kind in UNORDERED else list(dict.fromkeys(listed))


def _declared(values: Any) -> list[str]:
    listed = [*(values.get("required") or ()), *(values.get("optional") or ())]
    return [str(each).removesuffix(".0" if isinstance(each, float) else "") for each in listed]
