"""Time the first `sweep` of 12,000 mails on a local Dovecot, and then one with nothing new."""

import os
import pwd
import statistics
import time
from itertools import islice

from benchmarks import harness, inputs
from tests.imap.dovecot import LOGIN, PROGRAM, running
from tests.imap.servers import Relay

MAILS = 12_000


def fill(account, corpora):
    """Write read mail of a month ago straight into the server's Maildir."""
    maildir = account.server.root / "home" / account.user / "mail"
    paths = sorted((corpora / "spamassassin").glob("*/*"))
    mails = inputs.varied([path.read_bytes() for path in paths], copies=3)
    owner = pwd.getpwuid(maildir.stat().st_uid)
    for number, mail in enumerate(islice(mails, MAILS)):
        folder = ".Junk" if paths[number % len(paths)].parent.name == "spam" else ""
        file = maildir / folder / "cur" / f"{number}.example:2,S"
        file.write_bytes(mail.partition(b"\n")[2] if mail.startswith(b"From ") else mail)
        os.utime(file, (time.time() - 30 * 86400,) * 2)
        os.chown(file, owner.pw_uid, owner.pw_gid)
    for folder in ("INBOX", "Junk"):  # the server's own indexing is no part of the first run
        account.client.select_folder(folder)
        account.client.fetch(account.client.search(), ["RFC822.SIZE", "INTERNALDATE"])


def sweep(url, model):
    start = time.perf_counter()
    harness.run(harness.NBCLI, "sweep", "-q", "-m", model, "--account", url, *LOGIN)
    return time.perf_counter() - start


def main():
    given = harness.arguments(__doc__)
    harness.require(given.corpora, ["spamassassin"], [PROGRAM], ["trustme"])
    with harness.workplace(None) as folder, running() as server:
        os.environ.update(XDG_CACHE_HOME=str(folder / "cache"), SSL_CERT_FILE=server.authority)
        fill(account := server.account("Junk"), given.corpora)
        first = sweep(account.tls_url, "model.json")
        again = statistics.median(sweep(account.tls_url, "model.json") for _ in range(given.runs))
        with Relay(server.port) as relay:
            fetched = []
            for _ in range(2):
                sweep(account.url_at(relay.port), "counted.json")
                fetched.append(relay.bodies_fetched())
        harness.heading("sweep over TLS", "seconds", "share of the first", "bodies fetched")
        harness.row("first run", f"{first:.2f}", "", f"{fetched[0]:,}")
        harness.row("nothing new", f"{again:.2f}", f"{again / first:.1%}", f"{fetched[1]:,}")


if __name__ == "__main__":
    main()
