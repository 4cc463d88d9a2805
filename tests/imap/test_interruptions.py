"""However a sweep is stopped, and whatever another client does, each mail ends in one folder."""

import itertools
import os
import shutil
from contextlib import suppress
from functools import partial

import pytest

import nbcli
from tests.imap.dovecot import LOGIN, WITHOUT_MOVE
from tests.imap.mailboxes import SEEN, Maildir, like
from tests.imap.servers import Cut, Relay
from tests.support import start

SERVERS = pytest.mark.parametrize(
    "settings", [{}, {"capabilities": WITHOUT_MOVE}], ids=["with MOVE", "without"]
)
OTHERS = ["binned INBOX \\Deleted", "good INBOX", "other Junk"]
# Each is what another client does with the spam, and where the spam may then end.
ACTS = {
    "nothing": (lambda account: None, ["spam Junk"]),
    "files it": (lambda account: account.move("INBOX", "spam", "Kept"), ["spam Kept"]),
    "reads it": (lambda account: account.flag("INBOX", "spam", *SEEN), ["spam INBOX \\Seen"]),
}


def filled(account, trained):
    shutil.copy(trained, f"{os.path.basename(account.url)}.json")
    account.deliver("INBOX", like("spam", "spam"), like("spam", "other", 3), like("ham", "good"))
    account.deliver("INBOX", like("ham", "binned"), flags=["\\Deleted"])
    return account, f"{os.path.basename(account.url)}.json"


def sweep(model, url):
    return nbcli.sweep(model, account=url, password_command=LOGIN[1], min_confidence=0.7)


def steps_of_a_move(commands):
    """Number the commands that check or change a mail, and the last read before each change."""
    changes = ("UID MOVE", "UID COPY", "UID STORE", "UID EXPUNGE")
    pairs = enumerate(itertools.pairwise([*commands, ""]))
    return [
        step
        for step, (command, following) in pairs
        if command.startswith((*changes, "SELECT")) or following.startswith(changes)
    ]


@SERVERS
@pytest.mark.parametrize(
    ("act", "is_cut"),
    [("nothing", True), *itertools.product(["files it", "reads it"], [True, False])],
)
def test_at_each_step_by_imap(dovecot, trained, settings, act, is_cut):
    def disturbed_at(step):
        account, model = filled(server.account("Junk", "Kept"), trained)
        url, expected = account.url_at(relay.port), [["spam Junk"]]

        def disturb(command):
            if len(relay.commands) - 1 != step:
                return
            if "spam INBOX" in account.contents():
                do(account)
                # Mail that is read between the last check and the move goes with its flags.
                is_too_late = "UNFLAGGED" in command and act == "reads it"
                expected[:] = [ends, *[["spam Junk \\Seen"]] * is_too_late]
            if is_cut:
                raise Cut

        relay.commands, relay.after = [], disturb
        with suppress(*[nbcli.InputError] * is_cut):
            sweep(model, url)
        commands, relay.commands, relay.after = relay.commands, [], lambda command: None
        learned = sweep(model, url).change.model
        assert account.contents() in [OTHERS + lines for lines in expected], commands[step]
        assert act != "nothing" or learned.documents["ham"] == 44
        account.client.logout()
        return commands

    server, (do, ends) = dovecot(**settings), ACTS[act]
    with Relay(server.port) as relay:
        steps = steps_of_a_move(disturbed_at(-1))
        assert len(steps) >= 3
        for step in steps:
            disturbed_at(step)


@SERVERS
def test_a_kill_leaves_no_lock_and_no_copy(dovecot, trained, settings):
    account, model = filled(dovecot(**settings).account("Junk"), trained)
    with Relay(account.server.port) as relay:
        url = account.url_at(relay.port)
        relay.after = lambda command: (
            command.startswith(("UID MOVE", "UID COPY")) and process.kill()
        )
        with start("sweep", "-m", model, "--account", url, *LOGIN) as process:
            assert process.wait() == -9
        assert sweep(model, url).change.model.documents["ham"] == 44
    assert account.contents() == [*OTHERS, "spam Junk"]


@SERVERS
def test_a_mail_brought_back_after_a_cut_is_not_moved_again(dovecot, trained, settings):
    def cut_once_moved(command):
        if command.startswith(("UID MOVE", "UID COPY")):
            raise Cut

    account, model = filled(dovecot(**settings).account("Junk"), trained)
    with Relay(account.server.port) as relay:
        relay.after = cut_once_moved
        with pytest.raises(nbcli.InputError):
            sweep(model, account.url_at(relay.port))
        relay.after = lambda command: None
        account.move("Junk", "spam", "INBOX")
        sweep(model, account.url_at(relay.port))
    assert account.contents() == [*OTHERS, "spam INBOX"]


@SERVERS
def test_a_full_junk_folder_loses_nothing(dovecot, trained, settings):
    account, model = filled(dovecot(**settings).account("Junk"), trained)
    before = account.contents()
    with Relay(account.server.port) as relay:
        relay.before = lambda command: '"Junk"' in command and "UID" in command and "NO [OVERQUOTA]"
        with pytest.raises(nbcli.InputError, match="OVERQUOTA"):
            sweep(model, account.url_at(relay.port))
        assert account.contents() == before
        relay.before = lambda command: None
        assert len(sweep(model, account.url_at(relay.port)).moved) == 2


@pytest.mark.parametrize("act", ACTS)
def test_at_each_step_in_a_maildir(trained, monkeypatch, act):
    """A step is the renaming of a mail, or of a file of the model's."""

    def is_disturbed_at(step, is_killed):
        account, model = filled(Maildir("Junk", "Kept", url=f"Mail{step}{is_killed}"), trained)
        renames, was_there = itertools.count(), []

        def disturbed(rename, *paths):
            if next(renames) == step:
                was_there.append("spam INBOX" in account.contents())
                do(account)
                if is_killed:
                    raise KeyboardInterrupt
            rename(*paths)

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            for name in ("rename", "replace"):
                patch.setattr(os, name, partial(disturbed, getattr(os, name)))
            sweep(model, account.url)
        learned = sweep(model, account.url).change.model
        assert account.contents() == [*OTHERS, *(ends if any(was_there) else ["spam Junk"])]
        assert act != "nothing" or learned.documents["ham"] == 44
        return bool(was_there)

    (do, ends), step = ACTS[act], 0
    while is_disturbed_at(step, True) and is_disturbed_at(step, False):
        step += 1
    assert step >= 4
