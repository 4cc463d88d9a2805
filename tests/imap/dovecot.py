"""Debian's Dovecot runs on loopback with settings of our own, as root or as an ordinary user."""

import base64
import grp
import itertools
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import trustme
from imapclient import IMAPClient

PROGRAM = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin") or "dovecot"
PASSWORD = "open sésame"
LOGIN = ("--password-command", f"echo '{PASSWORD}'")
WITHOUT_MOVE = "IMAP4rev1 UIDPLUS NAMESPACE"
BARE = "IMAP4rev1"

_SETTINGS = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
protocols = imap
listen = 127.0.0.1
ssl = yes
ssl_cert = <{root}/server.pem
ssl_key = <{root}/server.pem
default_login_user = {login_user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = {store}:~/mail
mail_fsync = never
mail_max_userip_connections = 100
auth_failure_delay = 0
passdb {{
  driver = static
  args = password={{PLAIN.BASE64}}{password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={root}/home/%n
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
protocol imap {{
  imap_capability = {capabilities}
}}
namespace inbox {{
  inbox = yes
  mailbox Rubbish {{
    special_use = \\Junk
  }}
  mailbox Posted {{
    special_use = \\Sent
  }}
}}
{more}
"""
_users = itertools.count()


class Dovecot:
    """Any user name is an account. The folder Rubbish, once it is made, is marked as junk."""

    def __init__(self, root, port, tls_port):
        self.root, self.port, self.tls_port = root, port, tls_port
        self.authority = str(root / "authority.pem")

    def account(self, *folders):
        return Account(self, f"user{next(_users)}", folders)


class Account:
    """This is the user's own mail program."""

    def __init__(self, server, user, folders):
        self.server, self.user = server, user
        self.url = self.url_at(server.port)
        self.tls_url = f"imaps://{user}@localhost:{server.tls_port}"
        self.client = IMAPClient("127.0.0.1", server.port, ssl=False)
        self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.plain_login(user, PASSWORD)
        for folder in folders:
            self.client.create_folder(folder)

    def url_at(self, port):
        return f"imap://{self.user}@127.0.0.1:{port}"

    def deliver(self, folder, *mails, flags=(), days_ago=0):
        date = datetime.fromtimestamp(int(time.time() - days_ago * 86400)).astimezone()
        for mail in mails:
            self.client.append(folder, mail, flags, date)

    def uids(self, folder, subject):
        self.client.select_folder(folder)
        return self.client.search(["SUBJECT", subject])

    def flag(self, folder, subject, *flags):
        self.client.add_flags(self.uids(folder, subject), flags)

    def move(self, folder, subject, target):
        if uids := self.uids(folder, subject):
            self.client._imap.uid("MOVE", ",".join(map(str, uids)), target)

    def contents(self):
        """Return a sorted line for each mail: its subject, its folder and its flags."""
        lines = []
        for attributes, _, folder in self.client.list_folders():
            if b"\\Noselect" in attributes:
                continue
            self.client.select_folder(folder, readonly=True)
            for mail in self.client.fetch(self.client.search(), ["ENVELOPE", "FLAGS"]).values():
                flags = sorted(flag.decode() for flag in mail[b"FLAGS"] if flag != b"\\Recent")
                lines.append(" ".join([mail[b"ENVELOPE"].subject.decode(), folder, *flags]))
        return sorted(lines)


@contextmanager
def running(store="maildir", capabilities="", more=""):
    # Dovecot will not keep mail as root, and its sockets need a short path.
    is_root = os.geteuid() == 0
    user = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.geteuid())
    with tempfile.TemporaryDirectory(
        prefix="dovecot", dir="/tmp", ignore_cleanup_errors=True
    ) as folder:
        root = Path(folder)
        root.chmod(0o755)
        (root / "home").mkdir()
        os.chown(root / "home", user.pw_uid, user.pw_gid)
        authority = trustme.CA()
        authority.cert_pem.write_to_path(root / "authority.pem")
        certificate = authority.issue_cert("localhost")
        certificate.private_key_and_cert_chain_pem.write_to_path(root / "server.pem")
        server = Dovecot(root, *free_ports(2))
        settings = _SETTINGS.format(
            **vars(server),
            user=user.pw_name,
            group=grp.getgrgid(user.pw_gid).gr_name,
            login_user="dovenull" if is_root else user.pw_name,
            password=base64.b64encode(PASSWORD.encode()).decode(),
            store=store,
            capabilities=capabilities,
            more=more,
        )
        (root / "dovecot.conf").write_text(settings)
        process = subprocess.Popen([PROGRAM, "-F", "-c", root / "dovecot.conf"], process_group=0)
        try:
            _await_port(server.port, process)
            yield server
        finally:
            os.killpg(process.pid, signal.SIGKILL)  # it takes seconds to stop by itself
            process.wait()


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in sockets]
    for listener in sockets:
        listener.close()
    return ports


def _await_port(port, process):
    while process.poll() is None:
        try:
            return socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionRefusedError:
            time.sleep(0.02)
    raise RuntimeError("Dovecot did not start")
