"""`nbcli-bogofilter` has bogofilter's options, output and exit codes, for programs that call it.

The work is `isolated`, because a library that exits with 1 would be taken to say "ham".
"""

import getopt
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import IO, NamedTuple, NoReturn

from nbcli import limits
from nbcli.cli.console import emit, log
from nbcli.cli.process import isolated, leave, set_up
from nbcli.cli.relay import refusing, relay
from nbcli.errors import OptionError, in_words
from nbcli.mail.bogofilter import REMOVED, Bogosity, Wordlist, mails_in
from nbcli.mail.judging import read_start
from nbcli.version import __version__

_FAILURE = 3
_USAGE = """\
Usage: nbcli-bogofilter [OPTIONS] < MAIL

Answers as bogofilter does: exit 0 is spam, 1 ham, 2 unsure and 3 a failure.

  -s, -n      Learn as spam, or as ham (--register-spam, --register-ham).
  -S, -N      Forget, unless -n or -s gives the new label.
  -u          Learn the mail under its verdict, unless that is unsure.
  -p          Print the mail, with an X-Bogosity header.
  -e          Exit 0 whatever the verdict.
  -v          Print the verdict; -t, -T and -TT print it more briefly.
  -l          Note the verdict in the system log.
  -I FILE     Read the mail from FILE.
  -b          Read the paths of mails from stdin, one a line.
  -B PATH...  Read these mails, or folders of them.
  -d DIR      Use DIR/model.json, not $NBCLI_MODEL or ~/.local/share/nbcli/model.json.
  -V          Print the version.
"""
_LONG = {"register-spam": "s", "register-ham": "n", "unicode=": "", "version": "V", "help": "h"}
_CLASHES = ("sn", "SN", "sS", "nN", "us", "un", "uS", "uN", "pb", "pB", "bB", "IB")


class Call(NamedTuple):
    """What a command line asks for."""

    flags: str  # a letter for each time that it was given
    model: str = ""
    file: str | None = None  # in place of stdin
    paths: Sequence[str] = ()
    fault: str | None = None

    @classmethod
    def parse(cls, arguments: list[str]) -> "Call":
        """A faulty call keeps the flags that can be made out, as -p must be obeyed even so."""
        try:
            return cls._strictly(arguments)
        except (getopt.GetoptError, OptionError) as error:
            letters = (re.match(r"-([^-dI]*[dI]?)|", word) for word in arguments)
            flags = "".join(found[1] or "" for found in letters if found)
            return cls(flags, fault=f"{error}; see nbcli-bogofilter -h")

    @classmethod
    def _strictly(cls, arguments: list[str]) -> "Call":
        options, paths = getopt.gnu_getopt(arguments, "snSNbBpeTtvVulhI:d:", list(_LONG))
        letters = {f"--{name.rstrip('=')}": letter for name, letter in _LONG.items()}
        flags, values = "".join(letters.get(name, name[1]) for name, _ in options), dict(options)
        for pair in _CLASHES:
            if set(pair) <= set(flags):
                raise OptionError(f"-{pair[0]} cannot go with -{pair[1]}")
        if bool(paths) != ("B" in flags):
            raise OptionError("paths go with -B, and only with it")
        return cls(flags, _model_path(values.get("-d")), values.get("-I"), paths)

    def has(self, any_of: str) -> bool:
        return any(letter in self.flags for letter in any_of)


def _model_path(folder: str | None) -> str:
    data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    default = os.environ.get("NBCLI_MODEL") or os.path.join(data, "nbcli", "model.json")
    return os.path.expanduser(os.path.join(folder, "model.json") if folder else default)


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
        emit((_USAGE if call.has("h") else f"nbcli-bogofilter version {__version__}\n").encode())
        return 0
    with open(call.file or 0, "rb", closefd=bool(call.file)) as source:
        if call.has("p"):
            verdicts = relay(source, partial(_judge_passing_mail, call), _headers, REMOVED)
        else:
            verdicts = isolated(partial(_answer, call, source))
    if verdicts is None:
        return _FAILURE
    return verdicts[0].exit_code if verdicts and not call.has("e") else 0


def _judge_passing_mail(call: Call, start: bytes) -> list[Bogosity]:
    """Return the verdict, or none if the mail is to be learned."""
    wordlist = Wordlist(call.model, learns=call.has("u"))
    if call.has("snSN"):
        wordlist.register([start], [], _is_spam(call))
        return []
    return [_logged(call, wordlist.judge(start))]


def _answer(call: Call, source: IO[bytes]) -> list[Bogosity]:
    """Print the verdicts. Return the last, if there is one, which gives the exit code."""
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
        verdicts = iter([("", wordlist.judge(read_start(source)))])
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
    """Yield whatever paths have come, at once, as Claws Mail waits for each answer."""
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
