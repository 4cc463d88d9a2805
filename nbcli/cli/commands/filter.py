import os
import sys
from contextlib import suppress
from typing import NoReturn

import click

from nbcli import limits
from nbcli.api.classifying import classify
from nbcli.cli import options
from nbcli.cli.console import complain, emit
from nbcli.errors import NbcliError
from nbcli.mail.stamp import MIN_CONFIDENCE, stamp
from nbcli.store.loading import load

_TRY_AGAIN = 75  # EX_TEMPFAIL; with any other code, a mail system bounces the message


class _KeepsMail(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        strict = "--strict" in args
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if os.isatty(0):
                raise
            _deliver(b"", error.format_message(), strict)


@click.command("filter", cls=_KeepsMail)
@options.min_confidence(MIN_CONFIDENCE)
@click.option("--strict", is_flag=True, help="Exit 75 on failure, so that the mail system retries.")
@options.common
def command(min_confidence: float, strict: bool, path: str, quiet: bool) -> None:
    """Pass one mail through, with the verdict in its headers.

    Adds X-Nbcli-Label, X-Nbcli-Confidence and, for spam, X-Spam-Flag. Whatever goes wrong, the mail
    comes out.

    \b
    Example:
      nbcli filter -m ~/mail-model.json < mail.txt
    """
    if os.isatty(0):
        raise click.UsageError("pipe a mail in: nbcli filter < mail.txt")
    message, fault = sys.stdin.buffer.read(limits.DOCUMENT_BYTES + 1), None
    try:
        verdict = classify(
            load(path, mapped=True), message, min_confidence=min_confidence, read_as="mail"
        )
        message = stamp(message, verdict.label, verdict.confidence)
    except Exception as error:  # even a bug of ours must not lose the mail
        fault = str(error) if isinstance(error, NbcliError) else repr(error)
    _deliver(message, fault, strict)


def _deliver(start: bytes, fault: str | None, strict: bool) -> NoReturn:
    """Print the start of the message, then whatever is left of it on stdin."""
    code = _TRY_AGAIN if fault and strict else 0
    try:
        emit(start)
        while block := sys.stdin.buffer.read(limits.MB):
            emit(block)
    except BrokenPipeError:
        raise
    except OSError as error:
        fault, code = error.strerror, _TRY_AGAIN
    if fault:
        with suppress(OSError):  # the log's disk may be the one that is full
            complain(f"the mail was not filtered: {fault}")
    sys.exit(code)
