import shutil
from contextlib import ExitStack
from functools import cache

import pytest

from tests.imap.dovecot import PROGRAM, running
from tests.imap.mailboxes import Maildir


@pytest.fixture(scope="session")
def dovecot():
    """Give a function that returns a server with some settings. Each is started once."""
    if not shutil.which(PROGRAM):
        pytest.skip("dovecot is not installed")
    with ExitStack() as servers:
        yield cache(lambda **settings: servers.enter_context(running(**settings)))


@pytest.fixture(params=["maildir", "imap"])
def new_account(request):
    """Give a function that makes an account with some folders, in a Maildir or on a server."""
    return Maildir if request.param == "maildir" else request.getfixturevalue("dovecot")().account
