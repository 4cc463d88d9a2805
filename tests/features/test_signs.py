"""What modern mail is judged by."""

import pytest

import nbcli
from tests.support import HAM, SPAM, mail

HTML = "Content-Type: text/html\n"
LONG_RESULTS = "Authentication-Results: mx.example.org; dkim=none (message not signed)" + " " * 60


def attached(name, kind="application/octet-stream"):
    part = f'Content-Type: {kind}\nContent-Disposition: attachment; filename="{name}"\n\n\0\0'
    body = f"--cut\n\nhello\n--cut\n{part}\n--cut--"
    return mail(body, "Content-Type: multipart/mixed; boundary=cut\n")


def sent_by(sender):
    return mail().replace(b"a@example.com", sender.encode())


PAIRS = {
    "a link or image at bad.example": [
        mail(f'<a href="https://{host}.example/x">here</a>', HTML) for host in ("good", "bad")
    ],
    "a link or image at images.bad.example": [
        mail(f'hi<img src="//images.{host}.example/1.png">', HTML) for host in ("good", "bad")
    ],
    "a link or image at worse.example": [
        mail(f'<a href="HTTP://good.example{rest}/">here</a>', HTML)
        for rest in ("", "@Worse.Example")
    ],
    "pills, in an image's alt text": [mail(f"hi<img alt={a}>", HTML) for a in ("logo", "pills")],
    "an attachment: *.exe": [attached("notes.pdf"), attached("notes.exe")],
    "an attachment: *invoice*": [attached("minutes 1.pdf"), attached("Invoice 7.pdf")],
    "an attachment: application/zip": [
        attached("a", "image/png"),
        attached("a", "application/zip"),
    ],
    "authentication: dmarc=fail": [
        mail(headers=f"{LONG_RESULTS};\n\tspf={result} (a; b) smtp.mailfrom=c; DMARC={result}\n")
        for result in ("pass", "fail")
    ],
    "authentication: spf=fail": [
        mail(headers=f"{LONG_RESULTS}; spf={first}\n{LONG_RESULTS}; spf={second}\n")
        for first, second in (("pass", "fail"), ("fail", "pass"))
    ],
    "sender: name claims bank.example": [
        sent_by('"a@other.example" <a@bank.example>'),
        sent_by('"a@bank.example" <a@other.example>'),
    ],
    "sender: name claims another domain": [
        sent_by("a@mail.bank.example (bank.example)"),
        sent_by("=?utf-8?q?=3Ca=40bank=2Eexample=3E?= <a@other.example>"),
    ],
    "came through the list b.example": [
        mail(headers=f"List-Id: The list\n <{name}.example>\n") for name in "ab"
    ],
}


@pytest.mark.parametrize("meaning", PAIRS)
def test_mails_that_differ_in_one_sign_are_told_apart_by_it(meaning):
    model = nbcli.train_texts(PAIRS[meaning], ["ham", "spam"])
    assert [verdict.label for verdict in nbcli.classify_many(model, PAIRS[meaning])] == [
        "ham",
        "spam",
    ]
    terms = nbcli.explain(model, PAIRS[meaning][1], top=999).features
    [term] = [term for term in terms if term.meaning == meaning]
    assert term.scores["spam"] > term.scores["ham"]


@pytest.mark.parametrize(
    "headers",
    [
        'Authentication-Results: mx; spf=fail smtp.mailfrom="a;dmarc=pass"@x.example\n',
        "Authentication-Results: mx; spf=fail (a (b); dkim=pass)\n",
        "Authentication-Results: mx; spf=fail\nAuthentication-Results: other; dkim=pass\n",
    ],
)
def test_a_sender_cannot_vouch_for_itself(headers):
    model = nbcli.train_texts([mail(), mail(headers=headers)], ["ham", "spam"])
    assert model.tables["authentication"].names.tolist() == ["spf=fail"]


def test_a_short_domain_is_its_own():
    message = sent_by('"abc.de" <a@mail.abc.de>\nReply-To: b@abc.de')
    model = nbcli.train_texts([message, message + b"more"], ["ham", "spam"])
    assert model.tables["sender"].names.tolist() == []


ICLOUD = """Authentication-Results: bimi.icloud.com; bimi=none
Authentication-Results: dmarc.icloud.com; dmarc=fail header.from=bank.example
X-DMARC-Info: pass=fail
Authentication-Results: dkim-verifier.icloud.com;
\tdkim=none
Authentication-Results: spf.icloud.com; spf=softfail (a; b) smtp.mailfrom=c
"""


@pytest.mark.parametrize(
    "headers",
    [
        ICLOUD,
        f"Received: by a.me.com\n{ICLOUD}Received: from bank.example\n",
        ICLOUD + "Authentication-Results: dmarc.icloud.com; dmarc=pass\n",
        ICLOUD + "Authentication-Results: arc.other.example; arc=pass\n",
        ICLOUD + "Received: from a\nAuthentication-Results: arc.icloud.com; arc=pass\n",
        "Authentication-Results: mx1.example.co.uk; spf=softfail\n"
        "Authentication-Results: mx2.example.co.uk; dkim=none; dmarc=fail\n"
        "Authentication-Results: other.co.uk; arc=pass\n",
        "Authentication-Results: mx.example.org; spf=softfail; dkim=none; dmarc=fail\n"
        "Authentication-Results: arc.example.org; arc=pass\n",
    ],
)
def test_all_of_the_receivers_results_count_and_no_others(headers):
    model = nbcli.train_texts([mail(), mail(headers=headers)], ["ham", "spam"])
    results = sorted(model.tables["authentication"].names.tolist())
    assert results == ["dkim=none", "dmarc=fail", "spf=softfail"]


@pytest.mark.parametrize("folders", [["a", "b"], ["a", "b", "c"], ["a", "b", "Junk"]])
def test_lists_whose_mails_are_alike_are_sorted(folders):
    def posts(first, count):
        return [
            (mail(f"item {n}", f"List-Id: <{name}.example>\n"), name)
            for n in range(first, first + count)
            for name in folders
        ]

    model = nbcli.train_texts(*zip(*posts(0, 120), strict=True))
    for post, name in posts(500, 1):
        assert nbcli.classify(model, post, min_confidence=0.99).label == name


def test_codes_count_as_they_are_written():
    model = nbcli.train_texts(["error 404", "error 500"] * 10, ["missing", "broken"] * 10)
    assert nbcli.classify(model, "got error 500").label == "broken"
    model = nbcli.learn(model, documents=["Your code is 1234"], label="login").model
    assert nbcli.forget(model, documents=["Your CODE is 9876"]).unknown == ("text:1",)


def test_parts_of_words_tell_languages_apart():
    english = "walking talking singing reading cooking working jumping fishing playing resting"
    german = "zeitung wohnung rechnung meinung leitung sendung übung werbung endung lösung"
    words = [f"the {word}" for word in f"{english} {german}".split()]
    model = nbcli.train_texts(words, ["en"] * 10 + ["de"] * 10)
    verdicts = nbcli.classify_many(model, ["the dancing", "the prüfung"])
    assert [verdict.label for verdict in verdicts] == ["en", "de"]


def test_one_correction_flips_a_resent_copy(mail_model):
    for message, label in ((SPAM, "ham"), (HAM, "spam")):
        resent = message.replace(b"Message-ID: <", b"Message-ID: <again") + b"\nthanks\n"
        assert nbcli.classify(mail_model, resent).label != label
        corrected = nbcli.learn(mail_model, documents=[message], label=label).model
        assert nbcli.classify(corrected, resent).label == label
