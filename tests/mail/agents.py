"""Delivers a mail to ./Maildir with a real delivery agent."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support import needs, write

AGENTS = [pytest.param(agent, marks=needs(agent)) for agent in ("procmail", "maildrop")]


def deliver(agent, recipe, message):
    """Return the file that the mail became."""
    for part in ("cur", "new", "tmp"):
        os.makedirs(f"Maildir/{part}", exist_ok=True)
    settings = f'HOME="{Path.cwd()}"\nPYTHONPATH="{os.environ.get("PYTHONPATH", "")}"\n'
    if agent == "procmail":
        write("rc", f"{settings}SHELL=/bin/sh\nDEFAULT=$HOME/Maildir/\n{recipe}")
    else:
        write("rc", f'{settings}{recipe}to "$HOME/Maildir/"\n').chmod(0o600)
    command = ["procmail", "-m", "rc"] if agent == "procmail" else ["maildrop", "rc"]
    subprocess.run(command, input=message, check=True, capture_output=True)
    [delivered] = Path("Maildir").rglob("new/*")
    return delivered
