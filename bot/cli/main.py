"""Parse the command line and hand over to one subcommand."""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from bot.errors import CannotRun
from rules.model.words import visible

# Only the chosen one is imported, so that `check` never loads the server.
COMMANDS = {
    "check": ("bot.cli.check", "audit the agents and skills in a folder"),
    "explain": ("bot.cli.explain", "describe a rule, or list them all"),
    "eval": ("bot.cli.evals.main", "test what an agent or skill does, by the path that it takes"),
    "demo": ("bot.cli.demo", "watch the App review a pull request on a sandbox GitHub"),
    "serve": ("bot.cli.serve", "run the GitHub App"),
    "doctor": ("bot.cli.doctor", "check the GitHub App's set-up, and say what to mend"),
}
COULD_NOT_RUN = 2
INTERRUPTED = 130


def command() -> NoReturn:
    """Run `main` as a whole process."""
    status = main()
    if sys.argv[1:2] == ["check"]:
        # Taking the audit's objects apart one by one would be a twentieth of a short check.
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # An audit builds many objects and few cycles, so the usual pace of collection is wasted.
    gc.set_threshold(100_000)
    # Nor need the interpreter look for cycles on its way out.
    atexit.register(gc.freeze)
    parser = _parser(argv[0] if argv else None)
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if args.version:
            from importlib.metadata import version

            print(f"reaudit {version('reaudit')}")
            return 0
        if args.command is None:
            parser.print_help(sys.stderr)
            return COULD_NOT_RUN
        status: int = args.run(args)
        sys.stdout.flush()
    except CannotRun as error:
        for line in str(error).split("\n"):
            print(f"reaudit: {visible(line)}", file=sys.stderr)
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as in `reaudit check | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return COULD_NOT_RUN
    except Exception:
        # Python's own status for a crash is 1, which here means "findings".
        import traceback

        from rules.formats.secrets import mask_sure

        print(mask_sure(traceback.format_exc()), end="", file=sys.stderr)
        print("reaudit: this is a fault in reaudit; nothing was judged.", file=sys.stderr)
        return COULD_NOT_RUN
    return status


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="reaudit",
        description="Say what each host will do with your agents and skills.",
        epilog="Exit status: 0 passed, 1 findings at or above fail-on, 2 could not run.",
    )
    parser.add_argument("--version", action="store_true", help="print the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (module_name, summary) in COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description)
        if name == chosen:
            module = importlib.import_module(module_name)
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    return parser
