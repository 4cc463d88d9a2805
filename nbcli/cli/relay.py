"""Passes one mail to stdout. Whatever goes wrong it comes out, and with no forged verdict."""

import os
import signal
from collections.abc import Callable, Mapping
from functools import partial
from io import BytesIO
from itertools import chain
from typing import IO, NoReturn, TypeVar

from nbcli import limits
from nbcli.cli.console import emit, log
from nbcli.cli.process import isolated
from nbcli.errors import OptionError, in_words
from nbcli.mail.judging import read_start
from nbcli.mail.stamp import stamp

Result = TypeVar("Result")


def relay(
    source: IO[bytes],
    judge: Callable[[bytes], Result],
    headers: Callable[[Result], Mapping[str, str]],
    removed: bytes,
) -> Result | None:
    """Return what `judge` made of the mail's start, or None if it failed, which is logged."""
    start, result = b"", None
    try:
        os.set_blocking(source.fileno(), True)
        start = read_start(source)  # without the memory, it takes nothing
        result = isolated(partial(_guarded, judge, start))
    except Exception as error:
        log(f"the mail was not filtered: {in_words(error)}")
    blocks = (iter(partial(part.read, limits.MB), b"") for part in (BytesIO(start), source))
    added = {} if result is None else headers(result)
    for block in stamp(chain.from_iterable(blocks), added, removed):
        emit(block)
    return result


def refusing(fault: str) -> Callable[[bytes], NoReturn]:
    """Return the judge for a command line that makes no sense."""

    def judge(_: bytes) -> NoReturn:
        raise OptionError(fault)

    return judge


def _guarded(judge: Callable[[bytes], Result], start: bytes) -> Result:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # nothing that a library prints joins the mail
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(limits.FILTER_SECONDS)
    return judge(start)
