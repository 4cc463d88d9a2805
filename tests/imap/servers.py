"""A relay watches and disturbs a connection, and a scripted server stands in for Gmail."""

import base64
import re
import socket
import socketserver
import threading
import time
from contextlib import suppress


class Cut(Exception):
    """A hook raises this to drop the connection."""


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.commands = self.server_address[1], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def finish_request(self, connection, address):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(Cut, OSError):
            self.converse(connection)

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def bodies_fetched(self):
        """Count the mails whose content was asked for, since the last count."""
        commands, self.commands = self.commands, []
        return sum(len(line.split()[2].split(",")) for line in commands if "BODY" in line)


class Relay(_Server):
    """`before` and `after` are called around each command. `before` may answer in its place."""

    def __init__(self, port):
        super().__init__()
        self.target = port
        self.before = self.after = lambda command: None

    def converse(self, client):
        with socket.create_connection(("127.0.0.1", self.target)) as server:
            answers, requests = server.makefile("rb"), client.makefile("rb")
            client.sendall(answers.readline())
            while line := requests.readline():
                tag, _, command = line.decode().strip().partition(" ")
                self.commands.append(command)
                if refusal := self.before(command):
                    client.sendall(f"{tag} {refusal}\r\n".encode())
                    continue
                server.sendall(line)
                reply = []
                while line := answers.readline():
                    if line.startswith(b"+"):
                        client.sendall(line)
                        server.sendall(requests.readline())
                        continue
                    reply.append(line)
                    if literal := re.search(rb"\{(\d+)\}\r\n$", line):
                        reply.append(answers.read(int(literal[1])))
                    elif line.startswith(tag.encode()):
                        break
                self.after(command)
                client.sendall(b"".join(reply))


class Gmail(_Server):
    """Folders are labels, as Google documents them. Here the user's language is Czech."""

    TOKEN = "ya29.token"
    SPAM, TRASH, SENT = "[Gmail]/Balast", "[Gmail]/Popelnice", "[Gmail]/Poslano"
    ALL, STARRED = "[Gmail]/Vse", "[Gmail]/S hvezdickou"
    FOLDERS = {
        "INBOX": "",
        "Work": "",
        "[Gmail]": r"\Noselect",
        ALL: r"\All",
        SPAM: r"\Junk",
        TRASH: r"\Trash",
        SENT: r"\Sent",
        STARRED: r"\Flagged",
    }

    def __init__(self):
        super().__init__()
        self.url = f"imap://me@example.org@127.0.0.1:{self.port}"
        self.mails, self.last_uid = [], 0

    def deliver(self, content, *labels, seen=True):
        self.mails.append({"id": 10**18 + len(self.mails), "content": content, "seen": seen})
        self.mails[-1]["uids"] = {}
        self.label(self.mails[-1], *labels)

    def label(self, mail, *labels):
        labels += () if {self.SPAM, self.TRASH} & set(labels) else (self.ALL,)
        self.last_uid += 1
        mail["uids"] = {label: mail["uids"].get(label, self.last_uid) for label in labels}

    def converse(self, client):
        requests, folder = client.makefile("rb"), None
        client.sendall(b"* OK Gimap ready\r\n")
        while line := requests.readline():
            tag, _, command = line.decode().strip().partition(" ")
            self.commands.append(command)
            verb, _, rest = command.removeprefix("UID ").partition(" ")
            if verb == "AUTHENTICATE":
                client.sendall(b"+ \r\n")
                wanted = f"user=me@example.org\1auth=Bearer {self.TOKEN}\1\1".encode()
                if base64.b64decode(requests.readline()) != wanted:
                    client.sendall(b"+ eyJzdGF0dXMiOiI0MDAifQ==\r\n")
                    assert requests.readline() == b"\r\n"
                    client.sendall(f"{tag} NO [AUTHENTICATIONFAILED] Invalid\r\n".encode())
                    continue
            folder = rest.strip('"') if verb in ("SELECT", "EXAMINE") else folder
            mails = {mail["uids"][folder]: mail for mail in self.mails if folder in mail["uids"]}
            lines = [b"* %s\r\n" % line for line in self._answer(verb, rest, mails)]
            client.sendall(b"".join(lines) + f"{tag} OK Success\r\n".encode())

    def _answer(self, verb, rest, mails):
        uids = re.match(r"(?:UID )?([\d,]*)", rest)[1]
        named = {uid: mail for uid, mail in mails.items() if str(uid) in uids.split(",")}
        if verb == "CAPABILITY":
            yield b"CAPABILITY IMAP4rev1 X-GM-EXT-1 UIDPLUS MOVE AUTH=XOAUTH2"
        elif verb == "LIST":
            yield from (f'LIST ({use}) "/" "{name}"'.encode() for name, use in self.FOLDERS.items())
        elif verb in ("SELECT", "EXAMINE"):
            yield from (b"%d EXISTS" % len(mails), b"OK [UIDVALIDITY 11] UIDs valid.")
        elif verb == "SEARCH":
            words = rest.split()
            found = [
                b" %d" % uid
                for uid, mail in (named if uids else mails).items()
                if ("SEEN" if mail["seen"] else "UNSEEN") in words
            ]
            yield b"SEARCH" + b"".join(found)
        elif verb == "FETCH":
            date = time.strftime("%d-%b-%Y 00:00:00 +0000", time.gmtime()).encode()
            for uid, mail in named.items():
                size = len(mail["content"])
                items = b'X-GM-MSGID %d RFC822.SIZE %d INTERNALDATE "%s"' % (mail["id"], size, date)
                if "BODY.PEEK[]" in rest:
                    items = b"BODY[]<0> {%d}\r\n%s" % (size, mail["content"])
                yield b"1 FETCH (UID %d %s)" % (uid, items)
        elif verb == "MOVE":
            for mail in named.values():
                self.label(mail, rest.partition(" ")[2].strip('"'))
        elif verb == "LOGOUT":
            yield b"BYE LOGOUT Requested"
