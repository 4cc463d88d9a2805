"""Each mail program's calls, made to bogofilter and to us, must have the same outcome."""

import os
import re
import resource
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import nbcli
from nbcli.mail.bogofilter import Wordlist
from tests.mail.agents import AGENTS, deliver
from tests.support import HAM, ROOT, SAMPLES, SPAM, blocks, launcher, mbox, needs, run, start, write

OURS = [sys.executable, "-m", "nbcli.cli.bogofilter"]
HEADER = rb"X-Bogosity: (\w+), tests=bogofilter, spamicity=[01]\.\d{6}, version=[\w.]+\n"
MAILS = {label: sorted(map(str, SAMPLES.glob(f"corpus/{label}/*"))) for label in ("spam", "ham")}
both = pytest.mark.parametrize(
    "program",
    [pytest.param(OURS, id="ours"), pytest.param(["bogofilter"], marks=needs("bogofilter"))],
)


def call(*arguments, program=OURS, stdin=b"", **options):
    done = subprocess.run([*program, *arguments], input=stdin, capture_output=True, **options)
    assert b"Traceback" not in done.stderr
    return done.returncode, done.stdout


@pytest.fixture
def taught(program):
    """A program that has learned the sample mail, in both of Claws Mail's ways."""
    paths = "".join(f"{path}\n" for path in MAILS["spam"]).encode()
    assert call("-s", "-b", program=program, stdin=paths) == (0, b"")
    assert call("-n", "-B", *MAILS["ham"], program=program) == (0, b"")
    write("spam", SPAM), write("ham", HAM)
    return lambda *arguments, **options: call(*arguments, program=program, **options)


@both
def test_claws_mail(program, taught):
    with start("-T", "-b", program=program, bufsize=0) as process:
        for name, letter in (("spam", b"S"), ("ham", b"H")):
            process.stdin.write(f"{name}\n".encode())
            path, verdict, score = process.stdout.read(999).removesuffix(b"\n").split(b" ")
            assert (path.decode(), verdict, round(float(score))) == (name, letter, name == "spam")
        process.stdin.close()
        assert process.wait() == 1
    assert taught("-s", "-I", "spam") == taught("-Sn", "-I", "spam") == (0, b"")
    assert taught("-Sn", "-b", stdin=b"spam\n") == (0, b"")


@both
def test_claws_mail_is_not_left_waiting_before_any_training(program):
    with start("-T", "-b", program=program, bufsize=0) as process:
        with suppress(BrokenPipeError):  # bogofilter may have left already
            process.stdin.write(f"{MAILS['spam'][0]}\n".encode())
        assert process.stdout.read(999) == b""
        process.stdin.close()
        assert process.wait() == 3


@both
def test_evolution_from_its_first_mail(program):
    assert call("--unicode=yes", program=program, stdin=SPAM) == (3, b"")
    assert call("--register-ham", "--unicode=yes", program=program, stdin=HAM) == (0, b"")
    assert call("--unicode=yes", program=program, stdin=SPAM) == (2, b"")
    assert call("-T", program=program, stdin=SPAM) == (2, b"U 0.52\n")
    spams = mbox(*(Path(path).read_bytes() for path in MAILS["spam"]))
    assert call("--register-spam", program=program, stdin=spams) == (0, b"")
    assert call("--register-ham", "-B", *MAILS["ham"], program=program) == (0, b"")
    assert [call(program=program, stdin=mail) for mail in (SPAM, HAM)] == [(0, b""), (1, b"")]


@both
def test_kmail(taught):
    code, version = taught("-V")
    assert (code, bool(re.search(rb"bogofilter version \d", version))) == (0, True)
    for mail, word in ((SPAM, b"Spam"), (HAM, b"Ham")):
        code, printed = taught("-p", "-e", stdin=b"X-Bogosity: Unsure\n" + mail)
        assert (code, re.findall(HEADER, printed)) == (0, [word])
        assert re.sub(HEADER, b"", printed) == mail
    assert taught("-s", stdin=SPAM) == taught("-n", stdin=HAM) == (0, b"")


@both
def test_sylpheed(taught):
    assert [taught("-I", name) for name in ("spam", "ham")] == [(0, b""), (1, b"")]
    assert taught("-N", "-s", "-I", "spam") == taught("-n", "-S", "-I", "ham") == (0, b"")


@both
def test_the_forms_of_a_verdict(taught):
    for flags, form in [
        ("-t", rb"H 0\.\d{6}\n"),
        ("-T", rb"H [\d.e-]+\n"),
        ("-TT", rb"0\.\d{16}\n"),
        ("-v", HEADER),
    ]:
        code, printed = taught(flags, stdin=HAM)
        assert (code, bool(re.fullmatch(form, printed))) == (1, True)
    assert re.fullmatch(b"ham %sspam %s" % (HEADER, HEADER), taught("-v", "-B", "ham", "spam")[1])
    assert [taught("-p", stdin=HAM)[0], taught("-e", stdin=HAM)[0]] == [1, 0]


@both
def test_failures(taught):
    for arguments in ("-I absent", "-s -n", "-S -N", "-s -S", "-u -s", "stray", "-e -d empty"):
        assert taught(*arguments.split(), stdin=SPAM) == (3, b""), arguments


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("flags", ["-p -e", "-u -e -p -l -v"])
@both
def test_delivery_agents(program, taught, agent, flags):
    ours = program == OURS
    launcher(".local/bin/nbcli-bogofilter", OURS if ours else [shutil.which("bogofilter")])
    recipe = blocks(ROOT / "docs/mail.md", agent)[0]
    recipe = re.sub(r"nbcli filter -m \S+json", f"nbcli-bogofilter {flags}", recipe)
    recipe = re.sub(r"\^.*X-Spam-Flag: YES", "^X-Bogosity: Spam, tests=bogofilter", recipe)
    for mail, folder in ((SPAM, ".Junk"), (HAM, "new")):
        delivered = deliver(agent, recipe, mail)
        assert delivered.parts[1] == folder
        assert delivered.read_bytes().rstrip().endswith(mail.partition(b"\n\n")[2].rstrip())
        delivered.unlink()


@pytest.mark.parametrize("arguments", ["-p -e", "-pe -Z", "-ep -s -n", "-p -d damaged"])
def test_with_p_the_mail_always_comes_out(arguments):
    write("damaged/model.json", '{"format": "nbcli"')
    assert call(*arguments.split(), stdin=b"X-Bogosity: Ham\n" + SPAM) == (3, SPAM)


@pytest.mark.parametrize("arguments", [(), ("-Z",), ("-s", "-d", "/dev/null")])
def test_all_of_stdin_is_read(arguments):
    with start(*arguments, program=OURS) as process:
        process.stdin.write(SPAM * 999)
        process.stdin.close()
        assert process.wait() == 3


@pytest.mark.parametrize("kilobytes", range(60_000, 240_000, 30_000))
def test_too_little_memory_is_no_verdict(trained, kilobytes):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (kilobytes << 10, kilobytes << 10))

    assert call("-d", ".", stdin=SPAM, preexec_fn=limit)[0] in (0, 3)


def test_where_the_model_is(monkeypatch):
    call("-s", stdin=SPAM)
    monkeypatch.setenv("NBCLI_MODEL", "named.json")
    call("-s", stdin=SPAM)
    call("-s", "-d", "own", stdin=SPAM)
    made = {str(path) for path in Path().rglob("*.json")}
    assert made == {".local/share/nbcli/model.json", "named.json", "own/model.json"}


def test_what_learning_does_to_the_model():
    run("train", f"Inbox={SAMPLES}/corpus/ham", f"Junk={SAMPLES}/corpus/spam")
    for flags, counts in [("-s", (44, 45)), ("-s", (44, 45)), ("-Sn", (45, 44)), ("-N", (44, 44))]:
        assert call(flags, "-d", ".", stdin=SPAM) == (0, b"")
        assert nbcli.load("model.json").documents == dict(
            zip(("Inbox", "Junk"), counts, strict=True)
        )


def test_a_list_is_answered_as_its_paths_are_one_by_one(trained):
    write("empty", b"")
    paths = [*MAILS["spam"][:2], "empty", SAMPLES / "corpus/ham", MAILS["ham"][0]]
    alone = b"".join(call("-d", ".", "-T", "-B", path)[1] for path in paths)
    listed = "\r\n".join(map(str, paths)).encode()
    assert alone.count(b"\n") == 4 + len(MAILS["ham"])
    assert call("-d", ".", "-T", "-b", stdin=listed) == (1, alone)
    assert call("-d", ".", "-T", "-b", stdin=listed + b"\nmissing\nempty\n") == (3, alone)


def test_a_folder_is_read_as_its_mails():
    for label in ("spam", "ham"):
        assert call(f"--register-{label}", "-B", f"{SAMPLES}/corpus/{label}") == (0, b"")
    lines = call("-T", "-B", f"{SAMPLES}/corpus/spam")[1].decode().splitlines()
    assert [line.rsplit(" ", 1)[0] for line in lines] == [f"{path} S" for path in MAILS["spam"]]


def test_filing_a_mail_overrules_what_u_learned(trained):
    assert call("-u", "-d", ".", stdin=SPAM) == (0, b"")
    assert nbcli.load(trained).documents == {"ham": 44, "spam": 45}
    os.mkdir("rescued"), write("rescued/mail", SPAM)
    assert nbcli.learn(trained, "ham=rescued").model.documents == {"ham": 45, "spam": 44}


def test_u_learns_a_mail_as_stamped_with_our_own_verdict(trained, monkeypatch):
    learned = []

    def learn(model, folder, label, **_):
        learned.extend((label, path.read_bytes()) for path in Path(folder).iterdir())

    monkeypatch.setattr(nbcli, "learn", learn)
    verdict = Wordlist(trained, learns=True).judge(b"X-Bogosity: Ham\n" + SPAM)
    assert (verdict.word, learned) == (
        "Spam",
        [("spam", f"X-Bogosity: {verdict}\n".encode() + SPAM)],
    )
