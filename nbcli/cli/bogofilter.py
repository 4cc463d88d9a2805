"""`nbcli-bogofilter`: bogofilter's options, output and exit codes, for programs that call it.

The work is `isolated`, because a library that exits with 1 would be taken to say "ham".
"""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import IO, NoReturn

from nbcli import limits
from nbcli.cli.bogofilter_call import USAGE, Call
from nbcli.cli.console import emit, log
from nbcli.cli.process import isolated, leave, set_up
from nbcli.cli.relay import refusing, relay
from nbcli.errors import OptionError, in_words
from nbcli.mail.bogosity import REMOVED, Bogosity
from nbcli.version import __version__

_FAILURE = 3


def main() -> NoReturn:
    set_up()
    call, code = Call.parse(sys.argv[1:]), _FAILURE
    try:
        code = _run(call)
    except (Exception, KeyboardInterrupt) as error:
        log(in_words(error))
    if not call.has("IBVh") and not os.isatty(0):
        with suppress(OSError):  # Evolution takes a failed write for an error
            os.close(1)  # first, as Claws Mail may be waiting for a line
            while os.read(0, limits.MB):
                pass
    leave(code)


def _run(call: Call) -> int:
    if call.fault:
        if call.has("p") and not call.has("I") and not os.isatty(0):
            relay(sys.stdin.buffer, refusing(call.fault), dict, REMOVED)
            return _FAILURE
        raise OptionError(call.fault)
    if call.has("Vh"):
        emit((USAGE if call.has("h") else f"nbcli-bogofilter version {__version__}\n").encode())
        return 0
    with open(call.file or 0, "rb", closefd=bool(call.file)) as source:
        if call.has("p"):
            verdicts = relay(source, partial(_passing, call), _headers, REMOVED)
        else:
            verdicts = isolated(partial(_answering, call, source))
    if verdicts is None:
        return _FAILURE
    return verdicts[0].exit_code if verdicts and not call.has("e") else 0


def _passing(call: Call, start: bytes) -> list[Bogosity]:
    """The verdict, or none if the mail is to be learned."""
    from nbcli.mail.wordlist import Wordlist

    wordlist = Wordlist(call.model, learns=call.has("u"))
    if call.has("snSN"):
        wordlist.register([start], [], _is_spam(call))
        return []
    return [_logged(call, wordlist.judge(start))]


def _answering(call: Call, source: IO[bytes]) -> list[Bogosity]:
    """The last verdict, which gives the exit code, or none."""
    from nbcli.mail.wordlist import Wordlist, mails_in

    wordlist = Wordlist(call.model, learns=call.has("u"))
    lists = _lines_so_far(source) if call.has("b") else iter([call.paths])
    if call.has("snSN"):
        paths = chain.from_iterable(lists)
        wordlist.register(() if call.has("bB") else mails_in(source), paths, _is_spam(call))
        return []
    if call.has("bB"):
        verdicts: Iterator[tuple[str, Bogosity]]
        verdicts = chain.from_iterable(map(wordlist.judge_paths, lists))
    else:
        verdicts = iter([("", wordlist.judge(source.read(limits.DOCUMENT_BYTES + 1)))])
    last = []
    for path, verdict in verdicts:
        last = [_logged(call, verdict)]
        emit(os.fsencode(_line(call, path, verdict)))
    return last


def _line(call: Call, path: str, verdict: Bogosity) -> str:
    named, letter, number = path and f"{path} ", verdict.word[0], verdict.spamicity
    if call.has("T"):
        terse = f"{number:.16f}" if call.flags.count("T") > 1 else f"{letter} {number:g}"
        return f"{named}{terse}\n"
    if call.has("t"):
        return f"{letter} {number:.6f}\n"
    return f"{named}X-Bogosity: {verdict}\n" if call.has("v") else ""


def _headers(verdicts: list[Bogosity]) -> dict[str, str]:
    return {"X-Bogosity": str(verdicts[0])} if verdicts else {}


def _is_spam(call: Call) -> bool | None:
    return call.has("s") if call.has("sn") else None


def _lines_so_far(source: IO[bytes]) -> Iterator[Sequence[str]]:
    """Whatever has come is answered at once, as Claws Mail waits for each answer."""
    from nbcli.streams import whole_records

    blocks = iter(partial(os.read, source.fileno(), limits.MB), b"")
    for lines, _ in whole_records(blocks, most=limits.MB):
        yield [os.fsdecode(line) for line in lines.splitlines() if line]


def _logged(call: Call, verdict: Bogosity) -> Bogosity:
    if call.has("l"):
        import syslog

        syslog.syslog(syslog.LOG_MAIL | syslog.LOG_INFO, f"X-Bogosity: {verdict}")
    return verdict


if __name__ == "__main__":
    main()
