"""What a command line of bogofilter's asks for."""

import getopt
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from nbcli.errors import OptionError

USAGE = """\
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
    own = os.environ.get("NBCLI_MODEL") or os.path.join(data, "nbcli", "model.json")
    return os.path.expanduser(os.path.join(folder, "model.json") if folder else own)
