"""A connection starts from an address and a secret, and its failures become clear errors."""

import getpass
import imaplib
import ipaddress
import netrc
import os
import socket
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from imapclient import IMAPClient, SocketTimeout
from imapclient.exceptions import LoginError

from nbcli.errors import InputError, OptionError

_PORTS = {"imaps": 993, "imap": 143}
_TIMEOUT = SocketTimeout(connect=30, read=120)  # seconds
_LONGEST_LINE = 1 << 26  # a search answers with all the UIDs of a folder in one line
# RFC 5530 has the first three. The others are Microsoft's and Gmail's words.
_BUSY = ("unavailable", "[limit]", "[inuse]", "throttl", "too many", "bandwidth")


class Refusal(InputError):
    """A server has refused one request, and may still answer others."""


class Address(NamedTuple):
    scheme: str
    user: str
    host: str
    port: int

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Read an account's URL. No error repeats it, since it may hold a password."""
        with suppress(ValueError):
            parts = urlsplit(url.strip())
            if parts.password is not None:
                raise OptionError(
                    "--account must not hold a password, which other users could see; "
                    "give --password-command, or put it in ~/.netrc"
                )
            rest = parts.path.strip("/") or parts.query or parts.fragment
            if parts.scheme in _PORTS and parts.username and parts.hostname and not rest:
                port = parts.port or _PORTS[parts.scheme]
                user = unquote(parts.username)
                if user.isprintable() and parts.hostname.encode("idna"):
                    return cls(parts.scheme, user, parts.hostname, port)
        raise OptionError("--account takes a folder, or an address like imaps://USER@HOST[:PORT]")

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = "" if self.port == _PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{self.user}@{host}{port}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


@contextmanager
def logged_in(
    address: Address, password_command: str | None, token_command: str | None
) -> Iterator[IMAPClient]:
    """Keep a connection open. It is encrypted and verified before the secret is sent."""
    if token_command:
        secret = _printed_by("--token-command", token_command)
    elif password_command:
        secret = _printed_by("--password-command", password_command)
    else:
        secret = _from_netrc(address) or _from_prompt(address)
    client = _connect(address)
    try:
        with explained(address, secret):
            _secure(client, address)
            _log_in(client, address, secret, is_token=bool(token_command))
        yield client
        with suppress(imaplib.IMAP4.error, OSError):
            client.logout()
    finally:
        with suppress(OSError):
            client.shutdown()


@contextmanager
def explained(address: Address, secret: str = "") -> Iterator[None]:
    """Turn a failure of the server or the connection into an error that names the remedy."""
    try:
        yield
    except (imaplib.IMAP4.error, OSError) as error:
        words = str(getattr(error, "strerror", None) or error)
        for spelling in (secret, repr(secret.encode())[2:-1]) if secret else ():
            words = words.replace(spelling, "***")  # a server may repeat what it was sent
        if any(sign in words.lower() for sign in _BUSY):
            fault = f"the server is busy or throttling ({words}); try again later"
        elif isinstance(error, ssl.SSLCertVerificationError):
            fault = (
                f"its certificate is not trusted ({error.verify_message}); check the host's name, "
                "or set SSL_CERT_FILE to the certificate of your own authority"
            )
        elif "authenticated but not connected" in words:  # Microsoft's words
            fault = f"the mailbox is closed to it ({words}); check that IMAP is turned on for it"
        elif isinstance(error, LoginError):
            fault = (
                f"the login was refused ({words}); check the user and the password. "
                "Many providers want an app password, or OAuth by --token-command"
            )
        elif isinstance(error, imaplib.IMAP4.abort | OSError):
            fault = f"the connection was lost ({words}); run again to go on from there"
        else:
            raise Refusal(f"{address}: the server refused a request ({words}); try again") from None
        raise InputError(f"{address}: {fault}") from None


def _connect(address: Address) -> IMAPClient:
    imaplib._MAXLINE = _LONGEST_LINE  # type: ignore[attr-defined]
    context = ssl.create_default_context() if address.scheme == "imaps" else None
    with explained(address):
        try:
            client = IMAPClient(
                address.host, address.port, ssl=bool(context), ssl_context=context, timeout=_TIMEOUT
            )
        except ssl.SSLCertVerificationError:
            raise
        except OSError as error:
            raise InputError(
                f"{address}: cannot connect ({error.strerror or error}); check the host, the port "
                "and whether it wants imaps:// or imap://, or try again later"
            ) from None
    # A command is written in parts, and each would otherwise wait for the last to be acknowledged.
    client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.normalise_times = False
    client._imap.debug = 0  # or every line, with the secret and the mail, is offered to `logging`
    client._imap._encoding = "utf-8"  # for a folder whose name the server did not encode
    return client


def _secure(client: IMAPClient, address: Address) -> None:
    if address.scheme == "imaps":
        return
    if address.is_loopback and not client.has_capability("LOGINDISABLED"):
        return
    if not client.has_capability("STARTTLS"):
        raise InputError(
            f"{address}: the server offers no STARTTLS, so no password was sent; try imaps://"
        )
    client.starttls(ssl.create_default_context())


def _log_in(client: IMAPClient, address: Address, secret: str, is_token: bool) -> None:
    if is_token:
        # A server that rejects the token sends a challenge, and wants an empty reply to it.
        replies = iter([f"user={address.user}\1auth=Bearer {secret}\1\1"])
        client.sasl_login("XOAUTH2", lambda challenge: next(replies, ""))
    elif client.has_capability("AUTH=PLAIN"):
        client.plain_login(address.user, secret)
    elif (address.user + secret).isascii():
        client.login(address.user, secret)
    else:
        raise InputError(f"{address}: this server takes only an ASCII user name and password")


def _printed_by(option: str, command: str) -> str:
    """Return the first line that a command prints. No error repeats the command or its output."""
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE)
    if done.returncode:
        raise InputError(f"{option} failed with exit code {done.returncode}; try it in a shell")
    secret = done.stdout.decode("utf-8-sig", "replace").partition("\n")[0].removesuffix("\r")
    if not secret:
        raise InputError(f"{option} printed nothing on its first line; try it in a shell")
    return secret


def _from_netrc(address: Address) -> str | None:
    try:
        entry = netrc.netrc().authenticators(address.host)
    except FileNotFoundError:
        return None
    except (netrc.NetrcParseError, OSError):  # their words may quote a password
        raise InputError(
            "~/.netrc cannot be used; it must be yours alone (chmod 600), "
            "and its lines read: machine HOST login USER password PASSWORD"
        ) from None
    return entry[2] if entry and entry[0] in ("", address.user) else None


def _from_prompt(address: Address) -> str:
    if os.isatty(0):
        with suppress(EOFError):
            return getpass.getpass(f"Password for {address}: ")
    raise InputError(
        f"{address}: no password; give --password-command, or add a line to ~/.netrc: "
        f"machine {address.host} login {address.user} password PASSWORD"
    )
