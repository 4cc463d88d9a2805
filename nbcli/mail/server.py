"""Handles the connections of `nbcli serve`. Each is answered by the thread that accepted it."""

import errno
import io
import os
import signal
import socket
import stat
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from nbcli import limits
from nbcli.errors import InputError, NbcliError, in_words
from nbcli.mail.service import Service
from nbcli.mail.spamd import PONG, Refusal, Request

_MOST_HEADERS = 64
_LONGEST_LINE = 1 << 14
_IN_MEMORY = 1 << 18  # bytes; a larger message waits in a temporary file
_GRACE_SECONDS = 3  # for requests that are under way at SIGTERM


def serve(service: Service, address: str | int, announce: Callable[[str], None]) -> None:
    """Answer on a Unix socket's path or a loopback port, until SIGTERM."""
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    with _listening(address) as listening:
        server = _Server(service, listening, stop)
        name = listening.getsockname()
        announce(f"listening on {name if isinstance(name, str) else f'{name[0]}:{name[1]}'}")
        stop.wait()
    server.await_clients()


class _Server:
    def __init__(self, service: Service, listening: socket.socket, stop: threading.Event) -> None:
        self._service, self._listening, self._stop = service, listening, stop
        self._counting = threading.Condition()
        self._threads = self._clients = 0
        self._add_thread()

    def await_clients(self) -> None:
        with self._counting:
            self._counting.wait_for(lambda: not self._clients, _GRACE_SECONDS)

    def _add_thread(self) -> None:
        threading.Thread(target=self._accept, daemon=True).start()
        self._threads += 1

    def _accept(self) -> None:
        while not self._stop.is_set():
            try:
                client, _ = self._listening.accept()
            except OSError as error:
                if not self._stop.wait(0.1):
                    self._service.log(f"cannot accept a connection: {error.strerror}")
                continue
            with client, self._counted() as clients:
                try:
                    self._respond(_Connection(client), clients)
                except Exception as error:
                    self._service.log(f"a reply was not sent: {error!r}")

    @contextmanager
    def _counted(self) -> Iterator[int]:
        """One thread more than there are clients is kept, if only to turn the next one away."""
        with self._counting:
            self._clients = clients = self._clients + 1
            if clients == self._threads <= limits.CONNECTIONS:
                with suppress(RuntimeError):  # with no more threads to be had, clients queue
                    self._add_thread()
        try:
            yield clients
        finally:
            with self._counting:
                self._clients -= 1
                self._counting.notify()

    def _respond(self, connection: "_Connection", clients: int) -> None:
        with SpooledTemporaryFile(_IN_MEMORY) as message:
            try:
                if clients > limits.CONNECTIONS:
                    raise Refusal(
                        "EX_TEMPFAIL", f"over {limits.CONNECTIONS} connections; try again"
                    )
                reply = self._reply(io.BufferedReader(connection, _LONGEST_LINE), message)
            except Exception as error:  # one message's failure must not end the service
                self._service.log(f"a request was refused: {in_words(error)}")
                reply = [_as_refusal(error).reply]
            connection.send(reply)

    def _reply(self, stream: IO[bytes], message: IO[bytes]) -> Iterable[bytes]:
        lines = [_line(stream)]
        if (request := Request.parse(lines)).verb in ("PING", "SKIP"):
            return [PONG] if request.verb == "PING" else []
        while request.version > (1, 0) and (line := _line(stream)).strip():
            lines.append(line)
            if len(lines) > _MOST_HEADERS:
                raise Refusal("EX_PROTOCOL", "too many headers")
        request = Request.parse(lines)
        for block in request.message(_body(stream, request.length)):
            message.write(block)
        return self._service.answer(request, message)


class _Connection(io.RawIOBase):
    """A client has so long for its whole request, and so long again for the reply."""

    def __init__(self, client: socket.socket) -> None:
        self._client, self._deadline = client, time.monotonic() + limits.REQUEST_SECONDS

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._in_time().recv_into(buffer)
        except TimeoutError:
            raise Refusal(
                "EX_TEMPFAIL", f"no whole request in {limits.REQUEST_SECONDS} s"
            ) from None

    def send(self, reply: Iterable[bytes]) -> None:
        self._deadline = time.monotonic() + limits.REQUEST_SECONDS
        for block in reply:
            self._in_time().sendall(block)

    def _in_time(self) -> socket.socket:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        self._client.settimeout(left)
        return self._client


def _line(stream: IO[bytes]) -> bytes:
    if len(line := stream.readline(_LONGEST_LINE)) == _LONGEST_LINE:
        raise Refusal("EX_PROTOCOL", "a header line is too long")
    return line


def _body(stream: IO[bytes], length: int | None) -> Iterator[bytes]:
    left = limits.REQUEST_BYTES + 1 if length is None else length
    while block := stream.read(min(left, _IN_MEMORY)):
        left -= len(block)
        yield block
    if left and length is not None:
        raise Refusal("EX_PROTOCOL", "the message is shorter than its Content-length")


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, NbcliError | OSError):
        return Refusal("EX_DATAERR" if isinstance(error, InputError) else "EX_TEMPFAIL", str(error))
    return Refusal("EX_SOFTWARE", "internal error")


@contextmanager
def _listening(address: str | int) -> Iterator[socket.socket]:
    """The protocol has no authentication, so the socket is private or on loopback."""
    try:
        if isinstance(address, int):
            listening = socket.create_server(("127.0.0.1", address), backlog=limits.CONNECTIONS)
        else:
            listening = _unix_socket(address)
    except OSError as error:
        raise NbcliError(
            f"cannot listen on {address}: {error.strerror or error}; "
            "choose another --socket or --port"
        ) from None
    try:
        yield listening
    finally:
        with suppress(OSError):  # wakes the threads that wait to accept
            listening.shutdown(socket.SHUT_RDWR)
        listening.close()
        if isinstance(address, str):
            with suppress(OSError):
                os.unlink(address)


def _unix_socket(path: str) -> socket.socket:
    if os.path.exists(path) and stat.S_ISSOCK(os.stat(path).st_mode):
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(path) == errno.ECONNREFUSED:  # left by a server that was killed
                os.unlink(path)
    listening = socket.socket(socket.AF_UNIX)
    listening.bind(path)
    os.chmod(path, 0o600)  # nobody can connect before `listen`
    listening.listen(limits.CONNECTIONS)
    return listening
