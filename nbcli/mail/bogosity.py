"""A verdict in bogofilter's terms."""

from typing import NamedTuple

from nbcli.mail.judging import MIN_CONFIDENCE, Judgement
from nbcli.mail.stamp import OURS
from nbcli.version import __version__

REMOVED = OURS + rb"|x-bogosity"  # the incoming headers that go

_WORDS = ("Spam", "Ham", "Unsure")  # in the order of their exit codes
_HAM_CUTOFF = 0.45


class Bogosity(NamedTuple):
    spamicity: float = 0.52  # bogofilter's for a mail of which it knows nothing

    @classmethod
    def of(cls, judgement: Judgement) -> "Bogosity":
        return cls(min(judgement.junk, 1.0)) if judgement.leaning else cls()

    @property
    def exit_code(self) -> int:
        return 0 if self.spamicity >= MIN_CONFIDENCE else 1 if self.spamicity <= _HAM_CUTOFF else 2

    @property
    def word(self) -> str:
        return _WORDS[self.exit_code]

    def __str__(self) -> str:
        """Old rules match the name of the test too."""
        return (
            f"{self.word}, tests=bogofilter, spamicity={self.spamicity:.6f}, version={__version__}"
        )
