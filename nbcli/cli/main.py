"""The entry point finds the command, and turns failures into messages and exit codes."""

from importlib import import_module
from typing import NoReturn

import click

from nbcli.cli.console import complain
from nbcli.cli.process import leave, set_up
from nbcli.errors import NbcliError, OptionError
from nbcli.version import __version__

COMMANDS = (
    *("train", "classify", "inspect", "explain", "evaluate"),
    *("learn", "forget", "merge", "prune", "sweep", "review", "filter", "serve"),
)
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"nbcli.cli.commands.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Let options stand before the command too, as in `nbcli -m mail.json filter`."""
        for place, (before, word) in enumerate(zip(["", *args], args, strict=False)):
            if word in COMMANDS and before not in ("-m", "--model") and args[0].startswith("-"):
                args = [word, *args[:place], *args[place + 1 :]]
                break
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            ctx.exit(0)
        except NbcliError as error:
            complain(str(error))
            ctx.exit(2 if isinstance(error, OptionError) else 1)
        except OSError as error:
            complain(f"{error.filename or 'cannot write'}: {error.strerror or error}")
            ctx.exit(1)
        except MemoryError:
            complain("out of memory; try --jobs 1, or train on shards and merge them")
            ctx.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="nbcli", message="%(prog)s %(version)s")
def cli() -> None:
    """A Naive Bayes spam and text classifier.

    \b
    Examples:
      nbcli train ./corpus      # a folder for each class: corpus/spam, corpus/ham
      nbcli classify mail.txt
      nbcli inspect
      nbcli sweep --account imaps://me@example.org      # filter a mail account

    \b
    Shell completion (or zsh_source, or fish_source):
      eval "$(_NBCLI_COMPLETE=bash_source nbcli)"
    """


def main() -> NoReturn:
    set_up()
    code = 0
    try:
        cli(prog_name="nbcli")
    except KeyboardInterrupt:
        code = _INTERRUPTED
    except SystemExit as ending:
        code = int(ending.code or 0)
    leave(code)
