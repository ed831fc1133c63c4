"""The `baserate` command: its subcommands, and how each failure becomes one line."""

import gc
import os
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Annotated

import typer
from pydantic import ValidationError

from baserate.cli.messages import say
from baserate.errors import BaserateError

# Each command's module in this package, and its function there. Only the one that runs is loaded.
COMMANDS = {
    "score": ("boards", "score"),
    "diagnose": ("diagnose", "diagnose"),
    "import": ("imports", "import_file"),
    "import-hub": ("imports", "import_hub"),
    "submit": ("submit", "submit"),
    "resolve": ("resolve", "resolve"),
    "observe": ("series", "observe"),
    "leaderboard": ("boards", "leaderboard"),
    "monitor": ("series", "monitor"),
    "export": ("exports", "export"),
    "restore": ("exports", "restore"),
    "serve": ("operate", "serve"),
    "migrate": ("operate", "migrate"),
    "backup": ("operate", "backup"),
}


def command_line(names: Iterable[str] = COMMANDS) -> typer.Typer:
    cli = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    cli.callback()(_root)
    for name in names:
        module, function = COMMANDS[name]
        cli.command(name)(getattr(import_module(f"baserate.cli.{module}"), function))
    return cli


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("baserate", version("baserate"))
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Proper scores, decompositions and leaderboards for forecasts.

    Example: baserate score forecasts.csv
    """


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its status: 1 if it was refused, 2 if misspelt, 3 on an alarm."""
    arguments = list(arguments) or ["--help"]
    try:
        known = arguments[0] in (*COMMANDS, "--version")
        cli = command_line(name for name in COMMANDS if name == arguments[0] or not known)
        status = cli(arguments, prog_name="baserate", standalone_mode=False)
        sys.stdout.flush()
    except typer.TyperException as error:
        return _fail(error.format_message(), error.exit_code)
    except BaserateError as refusal:
        return _fail(refusal.detail)
    except ValidationError as error:
        return _fail(_bad_setting(error))
    except BrokenPipeError:
        # Python would flush again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (KeyboardInterrupt, typer.Abort):
        return 130
    return status if isinstance(status, int) else 0


def _fail(message: str, status: int = 1) -> int:
    say(f"error: {' '.join(message.splitlines())}")
    return status


def _bad_setting(error: ValidationError) -> str:
    """Flags are checked where they are read, so this is a setting. Its value may be a secret."""
    prefix = {"Settings": "BASERATE_", "Limits": "BASERATE_MAX_"}.get(error.title)
    if prefix is None:
        raise error
    first = error.errors()[0]
    name = prefix + str(first["loc"][0]).upper() if first["loc"] else "settings"
    return f"{name}: {first.get('ctx', {}).get('error', first['msg'])}"


def main() -> None:
    # BLAS threads fight the server's own threads and workers for the cores, which makes a small
    # product fifty times slower. This must be set before NumPy is first imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = sys.argv[1:]
    if arguments[:1] != ["serve"]:
        # A short run makes few cycles, and looking for them takes a tenth of its time.
        gc.disable()
    status = run(arguments)
    gc.freeze()  # Else Python looks once more on its way out.
    sys.exit(status)
