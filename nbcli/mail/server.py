"""The connections of `nbcli serve`."""

import asyncio
import errno
import os
import signal
import socket
import stat
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from nbcli import limits
from nbcli.errors import NbcliError
from nbcli.mail.service import Service
from nbcli.mail.spamd import PONG, Refusal, Request, check_size
from nbcli.sources.skips import Listener

_MOST_HEADERS = 64
_ANSWERED_AT_ONCE = 1 << 17  # bytes; a larger message goes to a thread, so that none waits for it
_THREADS = 2  # each keeps the memory of the largest message that it has read
_GRACE_SECONDS = 3  # for requests that are under way at SIGTERM


def serve(service: Service, address: str | int, listener: Listener) -> None:
    """Answer on a Unix socket's path or a loopback port, until SIGTERM."""
    with _listening(address) as listening:
        asyncio.run(_Server(service, listener).run(listening))


class _Server:
    def __init__(self, service: Service, listener: Listener) -> None:
        self._service, self._listener = service, listener
        self._clients: set[asyncio.Task[object] | None] = set()
        self._held = 0  # bytes of messages, over all clients
        self._learning = asyncio.Lock()  # so that waiting lessons do not take up every thread

    async def run(self, listening: socket.socket) -> None:
        stop = asyncio.Event()
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, stop.set)
        loop.set_default_executor(ThreadPoolExecutor(_THREADS))
        server = await asyncio.start_server(
            self._converse, sock=listening, backlog=limits.CONNECTIONS
        )
        name = listening.getsockname()
        self._listener.note(
            f"listening on {name if isinstance(name, str) else f'{name[0]}:{name[1]}'}"
        )
        await stop.wait()
        server.close()
        if under_way := list(filter(None, self._clients)):
            await asyncio.wait(under_way, timeout=_GRACE_SECONDS)

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._clients.add(asyncio.current_task())
        try:
            with suppress(OSError, asyncio.CancelledError):  # the client left, or the server is
                reply = await self._reply(reader)
                writer.transport.set_write_buffer_limits(0)
                writer.write(reply)
                async with asyncio.timeout(limits.REQUEST_SECONDS):
                    await writer.drain()
        finally:
            self._clients.discard(asyncio.current_task())
            writer.transport.abort()

    async def _reply(self, reader: asyncio.StreamReader) -> bytes:
        body = bytearray()
        try:
            if len(self._clients) > limits.CONNECTIONS:
                raise Refusal("EX_TEMPFAIL", f"over {limits.CONNECTIONS} connections; try again")
            request = await self._receive(reader, body)
            if request.verb in ("PING", "SKIP"):
                return PONG if request.verb == "PING" else b""
            return await self._answer(request, bytes(body))
        except Refusal as refusal:
            return refusal.reply
        except ConnectionError:
            raise
        except Exception as error:  # one message's failure must not end the service
            self._listener.note(f"a request failed: {error!r}")
            return Refusal("EX_SOFTWARE", "internal error").reply
        finally:
            self._held -= len(body)

    async def _receive(self, reader: asyncio.StreamReader, body: bytearray) -> Request:
        try:
            async with asyncio.timeout(limits.REQUEST_SECONDS):
                lines = [await reader.readline()]
                if (request := Request.parse(lines)).verb in ("PING", "SKIP"):
                    return request
                while (line := await reader.readline()).strip():
                    lines.append(line)
                    if len(lines) > _MOST_HEADERS:
                        raise Refusal("EX_PROTOCOL", "too many headers")
                request = Request.parse(lines)
                await self._receive_body(reader, request.length, body)
                return request
        except TimeoutError:
            raise Refusal(
                "EX_TEMPFAIL", f"no whole request in {limits.REQUEST_SECONDS} s"
            ) from None
        except ValueError:
            raise Refusal("EX_PROTOCOL", "a header line is too long") from None

    async def _receive_body(
        self, reader: asyncio.StreamReader, length: int | None, body: bytearray
    ) -> None:
        while len(body) != length:
            piece = await reader.read(length - len(body) if length else limits.MB)
            if not piece and length is None:
                return
            if not piece:
                raise Refusal("EX_PROTOCOL", "the message is shorter than its Content-length")
            body += piece
            self._held += len(piece)
            check_size(len(body))
            if self._held > limits.SERVER_BYTES:
                raise Refusal("EX_TEMPFAIL", "too many large messages at once; try again")

    async def _answer(self, request: Request, body: bytes) -> bytes:
        if request.verb == "TELL":
            async with self._learning:
                return await asyncio.to_thread(self._service.answer, request, body)
        if self._service.is_stale():
            await asyncio.to_thread(self._service.reload)
        if len(body) > _ANSWERED_AT_ONCE or "compress" in request.headers:
            return await asyncio.to_thread(self._service.answer, request, body)
        return self._service.answer(request, body)


@contextmanager
def _listening(address: str | int) -> Iterator[socket.socket]:
    """The protocol has no authentication, so the socket is private or on loopback."""
    try:
        if isinstance(address, int):
            listening = socket.create_server(("127.0.0.1", address))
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
    return listening
