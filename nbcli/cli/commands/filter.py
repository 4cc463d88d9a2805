"""Nothing here may import numpy before the mail is safe: see `relay`."""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import NoReturn

import click

from nbcli.cli.common_options import common, min_confidence
from nbcli.cli.console import log
from nbcli.cli.process import leave
from nbcli.cli.relay import refusing, relay
from nbcli.errors import in_words
from nbcli.mail.judging import MIN_CONFIDENCE, Judgement, judge_mail
from nbcli.mail.stamp import ALL_VERDICTS, OUR_VERDICTS, headers_of

_TRY_AGAIN = 75  # EX_TEMPFAIL; with any other code, a mail system bounces the message


class _KeepsMail(click.Command):
    """This command passes the mail on even when its own options are wrong."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        strict, keep_headers = "--strict" in args, "--keep-headers" in args
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if os.isatty(0):
                raise
            _deliver(refusing(error.format_message()), strict, keep_headers)


@click.command("filter", cls=_KeepsMail)
@min_confidence(MIN_CONFIDENCE)
@click.option("--strict", is_flag=True, help="Exit 75 on failure, so that the mail system retries.")
@click.option(
    "--keep-headers", is_flag=True, help="Leave X-Spam-* headers to another filter, for a trial."
)
@common
def command(
    min_confidence: float, strict: bool, keep_headers: bool, path: str, quiet: bool
) -> None:
    """Pass one mail through, with the verdict in its headers.

    Adds X-Nbcli-Label, X-Nbcli-Confidence and, for spam, X-Spam-Flag. Whatever goes wrong, the mail
    comes out.

    \b
    Example:
      nbcli filter -m ~/mail.json < mail.txt
    """
    if os.isatty(0):
        raise click.UsageError("pipe a mail in: nbcli filter < mail.txt")

    def judge(start: bytes) -> Judgement:
        from nbcli.store.loading import load_for_scoring

        return judge_mail(load_for_scoring(path), start, min_confidence)

    _deliver(judge, strict, keep_headers)


def _deliver(judge: Callable[[bytes], Judgement], strict: bool, keep_headers: bool) -> NoReturn:
    headers = partial(headers_of, flag=not keep_headers)
    removed = OUR_VERDICTS if keep_headers else ALL_VERDICTS
    try:
        judgement = relay(sys.stdin.buffer, judge, headers, removed)
    except BrokenPipeError:
        raise
    except (OSError, MemoryError) as error:
        log(f"the mail could not be passed on: {in_words(error)}")
        leave(_TRY_AGAIN)
    leave(_TRY_AGAIN if strict and judgement is None else 0)
