import os
import subprocess
from pathlib import Path

import pytest

import nbcli
from nbcli import limits
from nbcli.mail.service import ServedModels
from tests.support import HAM, ROOT, SPAM, blocks, needs, write
from tests.trials import ask, serving

LEARN_HAM = ("Message-class: ham", "Set: local")


def test_a_correction_moves_only_its_users_verdict(trained):
    shared = Path(trained).read_bytes()
    with serving("--allow-learn", "--user-models", "users"):
        before = ask("CHECK", SPAM, "User: ann")
        assert b"DidSet" in ask("TELL", SPAM, "User: ann", *LEARN_HAM)
        assert ask("CHECK", SPAM, "User: ann") != before
        assert ask("CHECK", SPAM, "User: Ann") == ask("CHECK", SPAM, "User: bob") == before
        assert ask("CHECK") == before
        assert b"77 EX_NOPERM" in ask("TELL", SPAM, *LEARN_HAM)
        assert b"DidRemove" not in ask("TELL", SPAM, "User: bob", "Remove: local")
        assert b"DidRemove" in ask("TELL", SPAM, "User: ann", "Remove: local")
        assert ask("CHECK", SPAM, "User: ann") == before
    assert Path(trained).read_bytes() == shared
    assert [path.name for path in Path("users").glob("*.json")] == ["ann.json"]


def test_a_users_model_starts_from_the_shared_one(trained):
    models = ServedModels(trained, "users", pytest.fail)
    assert models.correct(b"ann", HAM, "spam")
    assert models.of(b"ann").documents == {"ham": 43, "spam": 45}
    assert nbcli.classify(models.of(b"ann"), SPAM).label == "spam"


@pytest.mark.parametrize("folder", ["users", "."])
def test_a_name_is_never_a_path(trained, folder):
    names = [b"../model", b"model", b"/etc/x", b"..", b".model", b"a/b", b"a%2Fb", b"\0\xff", b"~"]
    names += [b"x" * 999, b"x" * 998, b"ann@example.org"]
    models, shared = ServedModels(trained, folder, pytest.fail), Path(trained).read_bytes()
    assert all(models.correct(name, SPAM, "ham") for name in names)
    assert Path(trained).read_bytes() == shared
    made = {path for path in Path().rglob("*.json") if path != Path("model.json")}
    assert (len(made), {path.parent for path in made}) == (len(names), {Path(folder)})


def test_few_models_stay_in_memory(trained, monkeypatch):
    monkeypatch.setattr(limits, "USER_MODEL_BYTES", 2.5 * os.path.getsize(trained))
    models = ServedModels(trained, "users", pytest.fail)
    for name in (b"ann", b"bob", b"cyd"):
        models.correct(name, SPAM, "ham")
    first = {name: models.of(name) for name in (b"ann", b"bob", b"cyd")}
    stayed = [models.of(name) is first[name] for name in (b"cyd", b"bob", b"ann")]
    assert stayed == [True, True, False]


def test_a_damaged_model_is_logged_once_and_the_shared_one_serves(trained):
    logged = []
    models = ServedModels(trained, "users", logged.append)
    write("users/ann.json", '{"format": "nbcli"')
    assert models.of(b"ann") is models.of(b"ann") is models.of(b"")
    assert ["ann.json is damaged" in line for line in logged] == [True]
    assert logged[0].startswith("using the shared model")


@needs("spamc")
def test_the_postfix_recipe_names_the_recipient(trained):
    [script] = [block for block in blocks(ROOT / "docs/mail.md", "sh") if "sendmail" in block]
    [service] = [block for block in blocks(ROOT / "docs/mail.md", "postfix") if "argv=" in block]
    script = script.replace("-d 127.0.0.1 -p 7830", "-U socket")
    write("filter", script.replace("/usr/sbin/sendmail", "sh sendmail"))
    write("sendmail", 'echo "$@"; cat')

    def delivered(user):
        arguments = service.partition("postfix-filter")[2].replace("${user}", user)
        arguments = arguments.replace("${sender}", "a@b").replace("${recipient}", f"{user}@c")
        return subprocess.run(["sh", "filter", *arguments.split()], input=SPAM, capture_output=True)

    with serving("--allow-learn", "--user-models", "users"):
        assert b"DidSet" in ask("TELL", SPAM, "User: ann", *LEARN_HAM)
        assert delivered("bob").stdout.startswith(b"-G -i -f a@b -- bob@c\nX-Nbcli-Label: spam\n")
        assert delivered("Ann").stdout.endswith(SPAM)
        assert b"X-Spam-Flag" not in delivered("Ann").stdout
    assert delivered("bob").returncode == 75
