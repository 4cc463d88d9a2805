"""Trials of endurance. The tests run them briefly, and benchmarks/stress.py at length."""

import contextlib
import os
import random
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbcli
from nbcli.mail.judging import MIN_CONFIDENCE, Judgement
from nbcli.mail.spamd import Score
from tests.support import SPAM, mail, run, saved_bytes, start, write

VERDICT_HEADERS = re.compile(rb"(?im)^(?:x-nbcli-|x-spam-(?!prev-)).*\n?(?:[ \t].*\n?)*")


def unstamped(message):
    blank = re.search(rb"(?:\A|\n)\n|\r\n\r\n", message)
    end = blank.end() if blank else len(message)
    return VERDICT_HEADERS.sub(b"", message[:end]) + message[end:]


def concurrent_learners(count):
    """Returns how many answers a reader got meanwhile."""
    corpus = [write(f"lesson-{n}.eml", mail(f"lesson {'x' * (n + 1)}")) for n in range(count)]
    expected = nbcli.learn(nbcli.load("model.json"), corpus, label="ham").model
    learners = [start("learn", "-q", f"ham={lesson}") for lesson in corpus]
    answers = 0
    while any(learner.poll() is None for learner in learners) or not answers:
        assert run("classify", "--format", "label", stdin=SPAM).out == "spam\n"
        answers += 1
    assert [(one.communicate()[1], one.returncode) for one in learners] == [(b"", 0)] * count
    assert Path("model.json").read_bytes() == saved_bytes(expected)
    return answers


def killed_writers(count):
    """Returns how many left the old model, how many the new, and how many died while writing."""
    write("lesson.eml", mail("a lesson to die for"))
    old, began = Path("model.json").read_bytes(), time.monotonic()
    run("learn", "ham=lesson.eml")
    lifetime, new = time.monotonic() - began, Path("model.json").read_bytes()
    chance, outcomes = random.Random(0), [0, 0, 0]
    for _ in range(count):
        run("forget", "lesson.eml")
        assert Path("model.json").read_bytes() == old
        with start("learn", "ham=lesson.eml") as writer:
            time.sleep(chance.uniform(0.3, 1.1) * lifetime)
            writer.kill()
        left = Path("model.json").read_bytes()
        outcomes[[old, new].index(left)] += 1
        outcomes[2] += any(Path().glob(".*draft*"))
        assert saved_bytes(nbcli.load("model.json")) == left
    run("learn", "ham=lesson.eml")
    assert Path("model.json").read_bytes() == new
    assert not any(Path().glob(".*draft*"))
    return outcomes


@contextlib.contextmanager
def serving(*options, address=("--socket", "socket")):
    with start("serve", *address, *options) as server:
        try:
            server.banner = server.stderr.readline().decode()
            assert "listening on" in server.banner, server.banner
            yield server
        finally:
            server.terminate()


def connect():
    client = socket.socket(socket.AF_UNIX)
    client.connect("socket")
    client.settimeout(60)
    return client


def exchange(data):
    reply = bytearray()
    with connect() as client, contextlib.suppress(ConnectionResetError):
        with contextlib.suppress(OSError):  # a refusal may come before all is sent
            client.sendall(data)
            client.shutdown(socket.SHUT_WR)
        while piece := client.recv(1 << 16):
            reply += piece
    return bytes(reply)


def ask(verb, message=SPAM, *headers, version="1.5"):
    head = [f"{verb} SPAMC/{version}", f"Content-length: {len(message)}", *headers, "", ""]
    return exchange("\r\n".join(head).encode() + message)


def crowded_server(messages, clients, requests):
    """Requests a second, the 99th percentile in seconds, reloads, and megabytes along the way."""
    write("lesson.eml", mail("another model"))
    models = [nbcli.load("model.json")]
    models.append(nbcli.learn(models[0], "spam=lesson.eml").model)
    verdicts = [nbcli.classify_many(model, messages, read_as="mail") for model in models]

    def header(likeliest):
        return Score.of(Judgement.of(likeliest, MIN_CONFIDENCE), MIN_CONFIDENCE).header.encode()

    right = [set(map(header, pair)) for pair in zip(*verdicts, strict=True)]
    done, memory = threading.Event(), []

    def disturb(server):
        while not done.is_set():
            run(*(("forget",) if len(memory) % 2 else ("learn", "-l", "spam")), "lesson.eml")
            assert exchange(os.urandom(300)).startswith(b"SPAMD/1.5 76")
            status = Path(f"/proc/{server.pid}/statm")
            memory.append(int(status.read_text().split()[1]) // 256 if status.exists() else 0)
            done.wait(1)

    def check(number):
        began = time.perf_counter()
        reply = ask("CHECK", messages[number % len(messages)])
        assert reply.split(b"\r\n")[1] in right[number % len(messages)], reply
        return time.perf_counter() - began

    with serving() as server, connect() as stalled, ThreadPoolExecutor(clients + 1) as pool:
        stalled.sendall(b"CHECK SPAMC/1.5\r\nContent-length: 99\r\n\r\nhalf")
        disturbance, began = pool.submit(disturb, server), time.perf_counter()
        try:
            waits = sorted(pool.map(check, range(requests)))
        finally:
            done.set()
        rate = requests / (time.perf_counter() - began)
        disturbance.result()
    return rate, waits[int(0.99 * requests)], memory
