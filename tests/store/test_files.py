import json
import os
import random
import resource
import stat
import string
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbcli
from nbcli.store import cache, saving
from nbcli.store.loading import load_for_scoring
from tests.support import SPAM, generated_rows, mail, run, saved_bytes, write

CACHE = Path(".model.json.cache")


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def test_a_new_model_is_private_and_a_rewrite_keeps_mode_owner_and_link(textbook):
    assert mode("model.json") == 0o600
    os.chmod("model.json", 0o640)
    owner = (4321, 4321) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown("model.json", *owner)
    os.symlink("model.json", "link.json")
    run("learn", "-m", "link.json", "-l", "ham", stdin="agenda")
    assert Path("link.json").is_symlink()
    assert '"agenda"' in Path("model.json").read_text()
    for path, expected in (("model.json", 0o640), (CACHE, 0o600)):
        assert (mode(path), os.stat(path).st_uid, os.stat(path).st_gid) == (expected, *owner)


def test_nothing_beside_a_model_outlasts_its_chmod(textbook):
    os.chmod("model.json", 0o644)
    run("learn", "-l", "ham", stdin="agenda")
    run("train", "corpus", "--force")
    run("inspect")
    os.chmod("model.json", 0o600)
    files = {path.name: mode(path) for path in Path().glob("*model.json*")}
    assert files.keys() >= {CACHE.name, "model.json.bak"}
    assert set(files.values()) == {0o600}


def test_the_cache_is_used_and_made_again(trained):
    for _ in range(2):
        assert cache.read("model.json", os.stat("model.json"), mapped=True, for_scoring=False)
        CACHE.unlink()
        nbcli.load("model.json")


@pytest.mark.parametrize("kinds", [["text"], ["number", "category", "text"]])
def test_the_cache_is_smaller_than_its_model_and_gives_it_back_whole(kinds):
    model = nbcli.train_texts(*generated_rows(1000, kinds))
    nbcli.save(model, "model.json")
    assert CACHE.stat().st_size < os.path.getsize("model.json")
    cached = cache.read("model.json", os.stat("model.json"), mapped=True, for_scoring=False)
    assert saved_bytes(cached) == Path("model.json").read_bytes()
    assert json.dumps(nbcli.inspect(cached)) == json.dumps(nbcli.inspect(model))
    size = CACHE.stat().st_size
    nbcli.save(cached, "model.json")
    assert CACHE.stat().st_size == pytest.approx(size, rel=0.01)


def test_parsing_a_model_holds_little_at_once():
    """Dovecot gives a filter 256 MB, of which Python and numpy take over 100."""
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(20_000)]
    mails = [mail(" ".join(chance.choices(words, k=80))) for _ in range(200)]
    write("model.json", saved_bytes(nbcli.train_texts(mails, ["ham", "spam"] * 100)))
    tracemalloc.start()
    try:
        nbcli.load("model.json")
        assert tracemalloc.get_traced_memory()[1] < 4.5 * os.path.getsize("model.json")
    finally:
        tracemalloc.stop()


def test_another_reader_keeps_a_cache_of_their_own(trained, monkeypatch):
    CACHE.unlink()
    monkeypatch.setattr(os, "geteuid", lambda: os.stat(trained).st_uid + 1)
    nbcli.load(trained)
    [private] = Path(".cache/nbcli").iterdir()
    assert (mode(private), CACHE.exists()) == (0o600, False)
    assert cache.read(trained, os.stat(trained), mapped=True, for_scoring=True)


def test_the_next_reader_clears_a_killed_readers_draft(trained):
    CACHE.unlink()
    script = "import os, nbcli; os.replace = lambda *_: os._exit(9); nbcli.load('model.json')"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert [mode(draft) for draft in Path().glob("*draft*")] == [0o600]
    run("classify", stdin=SPAM)
    assert not list(Path().glob("*draft*"))


def test_no_lock_is_left_behind():
    run("forget", stdin=SPAM, code=1)
    assert not list(Path().iterdir())


@pytest.mark.parametrize(("folder", "lock"), [(0o755, 0o600), (0o2770, 0o660), (0o1777, 0o666)])
def test_the_lock_is_open_to_those_who_may_write_the_folder(folder, lock):
    os.mkdir("shared")
    if os.geteuid() == 0:
        os.chown("shared", 4321, 4322)
    os.chmod("shared", folder)
    with saving.locked("shared/model.json"):
        held, like = os.stat("shared/.model.json.lock"), os.stat("shared")
    assert (stat.S_IMODE(held.st_mode), held.st_uid, held.st_gid) == (
        lock,
        like.st_uid,
        like.st_gid,
    )


def test_writers_take_turns_although_the_lock_is_removed():
    def increment(_):
        with saving.locked("model.json"):
            write("count", str(int(Path("count").read_text()) + 1))

    write("count", "0")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(increment, range(400)))
    assert Path("count").read_text() == "400"


def test_a_stale_cache_is_not_used(textbook):
    before = os.stat("model.json")
    write(
        "model.json",
        Path("model.json").read_text().replace('"free":{"spam":[2', '"free":{"spam":[9'),
    )
    os.utime("model.json", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert nbcli.inspect(nbcli.load("model.json"), ["free"])["tokens"][0]["counts"]["spam"] == 9


@pytest.mark.parametrize("obstruct", [os.mkdir, os.mkfifo, Path.touch])
def test_an_unusable_cache_changes_nothing(trained, obstruct):
    expected = run("classify", stdin=SPAM).out
    CACHE.unlink()
    obstruct(CACHE)
    assert run("classify", stdin=SPAM).out == expected
    assert not list(Path().glob("*draft*"))


def flipped(data, place):
    return data[:place] + bytes([data[place] ^ 1 << place % 8]) + data[place + 1 :]


def swapped(data, place):
    place -= place % 8
    return (
        data[:place] + data[place + 8 : place + 16] + data[place : place + 8] + data[place + 16 :]
    )


def cut(data, place):
    return data[:place]


@pytest.mark.parametrize("damage", [flipped, swapped, cut])
def test_a_damaged_cache_is_never_used(textbook, damage):
    data, times, origin = CACHE.read_bytes(), os.stat(CACHE), os.stat("model.json")
    expected, whole = nbcli.classify(textbook, "free now"), saved_bytes(textbook)
    for place in range(len(data)):
        CACHE.write_bytes(damage(data, place))
        os.utime(CACHE, ns=(times.st_atime_ns, times.st_mtime_ns))
        if model := cache.read("model.json", origin, mapped=True, for_scoring=True):
            assert nbcli.classify(model, "free now") == expected
        if model := cache.read("model.json", origin, mapped=False, for_scoring=False):
            assert saved_bytes(model) == whole
    assert nbcli.classify(load_for_scoring("model.json"), "free now") == expected


def paths(node, path=()):
    yield path
    children = (
        node.items()
        if isinstance(node, dict)
        else enumerate(node)
        if isinstance(node, list)
        else ()
    )
    for key, child in list(children)[:4] + list(children)[-3:]:
        yield from paths(child, (*path, key))


ROWS, LABELS = generated_rows(12, ["number", "category", "text"])
TEXTS = [row["text"] for row in ROWS]
SAVED = [
    saved_bytes(nbcli.train_texts(ROWS, LABELS)),
    *(saved_bytes(nbcli.train_texts(TEXTS, LABELS, variant=v)) for v in ("weighted", "bernoulli")),
    saved_bytes(nbcli.train_texts(TEXTS, LABELS, features="tfidf")),
]
ODD = [
    None,
    0,
    -1,
    2,
    1e308,
    1e-320,
    10**30,
    "",
    "\n",
    "a b",
    "1/3",
    "gaussian",
    "tfidf",
    "bernoulli",
    "text",
    [],
    {},
]


@given(st.sampled_from(SAVED), st.data())
def test_an_edited_model_works_or_is_refused(saved, data):
    model = parent = json.loads(saved)
    *steps, last = data.draw(st.sampled_from(list(paths(model))[1:]))
    for step in steps:
        parent = parent[step]
    odd = data.draw(st.sampled_from(ODD))
    if isinstance(odd, str) and isinstance(parent, dict) and data.draw(st.booleans()):
        parent[odd] = parent.pop(last)
    else:
        parent[last] = odd
    try:
        loaded = nbcli.load(write("model.json", json.dumps(model)))
        verdict = nbcli.explain(loaded, ROWS[0]).prediction
    except nbcli.NbcliError as error:
        assert "; " in str(error)
    else:
        assert sum(verdict.posteriors.values()) == pytest.approx(1) or verdict.label == "unsure"
        assert json.loads(saved_bytes(loaded))["documents"] == nbcli.inspect(loaded)["documents"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:200], "damaged or cut short"),
        (lambda text: "", "damaged or cut short"),
        (lambda text: '{"name": "package"}', "not an nbcli model"),
        (lambda text: "\x80PK", "not an nbcli model"),
        (lambda text: "[" * 100_000 + "{", "not an nbcli model"),
        (lambda text: text.replace('"version": 3', '"version": 4'), "upgrade nbcli"),
    ],
)
def test_an_unusable_model_is_named(textbook, spoil, message):
    write("model.json", spoil(Path("model.json").read_text()))
    said = run("classify", "-t", "free", code=1).err
    assert "model.json" in said
    assert message in said


def test_train_leaves_another_kind_of_file_alone_unless_forced(textbook):
    write("notes.json", "precious")
    assert "--force" in run("train", "corpus", "-m", "notes.json", code=1).err
    assert Path("notes.json").read_text() == "precious"
    assert "notes.json.bak" in run("train", "corpus", "-m", "notes.json", "--force").err
    assert Path("notes.json.bak").read_text() == "precious"


def test_train_keeps_a_copy_of_a_damaged_model(textbook):
    cut = write("model.json", Path("model.json").read_bytes()[:300]).read_bytes()
    run("train", "corpus")
    assert Path("model.json.bak").read_bytes() == cut


@pytest.mark.parametrize("path", ["absent/model.json", "corpus", "pipe"])
def test_a_path_that_cannot_hold_a_model(textbook, path):
    os.mkfifo("pipe")
    assert f"cannot write {path}" in run("train", "corpus", "-m", path, "--force", code=1).err


@pytest.mark.parametrize("room", [0, 5000])
def test_out_of_space_leaves_the_old_model(trained, room):
    before = Path(trained).read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert "unchanged" in run("learn", "-l", "ham", stdin=mail(), code=1, preexec_fn=limit).err
    assert Path(trained).read_bytes() == before
    assert not list(Path().glob("*draft*"))
    assert "1 added" in run("learn", "-l", "ham", stdin=mail()).err
