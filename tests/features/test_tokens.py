import string
from collections import Counter

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbcli
from nbcli.arrays import owners
from nbcli.batch import Batch
from nbcli.features.extract import extract
from nbcli.features.folding import without_accents
from nbcli.features.registry import default_names, fields_for
from nbcli.features.tokens import as_feature
from nbcli.hashing import keys_of
from nbcli.settings import Settings
from tests.features import oracle
from tests.support import SPAM, mail, saved_bytes

WEIGHTED = Settings("weighted", "weighted", "binary")
ASCII = string.printable + "\0\x7f" + "aeiou'" * 5
WIDE = ASCII + "éÉİñ\u0301\u200b\xad\xa0ＦｒﬁжЖщ中文かカ한ไทहिं😀’“–£"


def features(texts, settings, heads=()):
    """For each text and field, how often it has each feature."""
    settings = msgspec.structs.replace(settings, fields=fields_for(settings, default_names()))
    batch = Batch(texts, [None] * len(texts), [], texts, texts, heads)
    found = [{} for _ in texts]
    for field, matrix in extract(batch, settings, named=True).matrices.items():
        names = matrix.names.tolist()
        assert keys_of(matrix.names.packed()).tolist() == matrix.keys.tolist()
        for fields in found:
            fields[field] = Counter()
        counts = matrix.spread(np.ones(len(names), int))
        for document, feature, count in zip(
            matrix.documents, owners(matrix.uses), counts, strict=True
        ):
            found[document][field][names[feature]] = count
    return found


def filled(fields):
    return {field: names for field, names in fields.items() if names}


@given(st.lists(st.text(WIDE, max_size=60), min_size=1, max_size=5))
def test_textbook_tokens_agree_with_the_oracle(texts):
    found = features(texts, Settings("multinomial", "multinomial", ngrams=2))
    for text, fields in zip(texts, found, strict=True):
        words = oracle.tokens(text, textbook=True)
        assert fields["words"] == Counter(words + list(map("{} {}".format, words, words[1:])))


@given(st.lists(st.text(WIDE, max_size=60), min_size=1, max_size=5))
def test_weighted_tokens_agree_with_the_oracle(texts):
    for text, fields in zip(texts, features(texts, WEIGHTED), strict=True):
        assert set(fields["words"]) == set(oracle.tokens(text, textbook=False))


@given(st.lists(st.text(ASCII, max_size=40), min_size=1, max_size=4), st.integers(1, 40))
def test_weighted_fields_agree_with_the_oracle(pieces, repeats):
    texts = ["".join(f"{piece} {'x' * n} " for n in range(repeats)) for piece in pieces]
    for text, fields in zip(texts, features(texts, WEIGHTED), strict=True):
        assert {field: set(names) for field, names in fields.items()} == oracle.weighted_fields(
            text
        )


@given(st.lists(st.text(st.characters() | st.sampled_from(":\n \t;о")), min_size=1, max_size=4))
def test_any_text_gives_the_same_features_alone_as_in_a_batch(texts):
    heads = [text + "\n" for text in texts]
    alone = [features([text], WEIGHTED, [head])[0] for text, head in zip(texts, heads, strict=True)]
    together = features(texts, WEIGHTED, heads)
    assert [filled(fields) for fields in together] == [filled(fields) for fields in alone]


@pytest.mark.parametrize("textbook", [True, False])
@pytest.mark.parametrize(
    "written",
    [
        "FREE",
        "Free",
        "ｆｒｅｅ",
        "fr\u200bee",
        "fr\xadee",
        "frеe",
        "𝐟𝐫𝐞𝐞",
        "ꜰʀᴇᴇ",
        "ғʀᴇᴇ",
        "🅵🆁🅴🅴",
        "FRЕ\u200bЕ",
        "fr\x1b[1;31mee\x1b[m",
    ],
)
def test_disguises_of_a_word(written, textbook):
    assert as_feature(written, textbook=textbook) == "free"


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Сорок ресурсов, a хор", "сорок ресурсов a хор"),
        ("cafe\u0301 café", "café café"),
        ("Straße STRASSE", "strasse strasse"),
        ("हिन्दी किताब", "हिन्दी किताब"),
        ("免费中奖abc", "免 费 中 奖 abc"),
        ("こんにちは", "こ ん に ち は"),
        ("ไทย", "ไ ท ย"),
        ("win🎉🎉 a 2nd", "win 🎉 🎉 a 2nd"),
    ],
)
def test_scripts(text, tokens):
    assert as_feature(text, textbook=True) == tokens


@pytest.mark.parametrize(
    ("written", "exported"),
    [
        ("Açaí", "ACAI"),
        ("Ac\u0327ai\u0301", "ACAI"),
        ("Żabka Łódź", "ZABKA LODZ"),
        ("Føtex Næstved", "FOTEX NAESTVED"),
        ("Fırın İzmir", "FIRIN IZMIR"),
        ("Phở Đà Nẵng", "PHO DA NANG"),
        ("Καφές", "ΚΑΦΕΣ"),
    ],
)
@pytest.mark.parametrize("copies", [2, 20])
@pytest.mark.parametrize("template", ["{}", "{} card payment number {}"])
def test_a_table_knows_a_name_without_its_accents(written, exported, copies, template):
    payees = [written, "Shell"] * copies
    rows = [{"payee": template.format(payee, n // 2)} for n, payee in enumerate(payees)]
    model = nbcli.train_texts(rows, ["food", "car"] * copies)
    accented, bare = (
        nbcli.classify(model, {"payee": template.format(payee, 0)}) for payee in (written, exported)
    )
    assert (bare.label, bare.confidence > 0.6) == ("food", True)
    assert nbcli.classify(model, {"payee": template.format(exported.lower(), 0)}).label == "food"
    assert accented.label == "food"


@pytest.mark.parametrize(
    "text", ["мой ёж", "हिन्दी किताब", "ガギ が", "한국어", "ไม้", "أَب", "2×3÷4"]
)
def test_marks_stay_in_other_scripts(text):
    assert without_accents(text) == text


def test_header_features():
    head = "Received: from mx.example.com; Mon, 4 Jan 2027\nDate: 4 Jan 2027\nList-Id: cats\n"
    [fields] = features([""], WEIGHTED, [head])
    assert set(fields["headers"]) == {"received: from", "received: mx.example.com"}
    assert set(fields["shapes"]) == {
        *("Received:", "Date:", "List-Id:", "Received: Date:", "Date: List-Id:", "date: _9_Aa_9")
    }


@pytest.mark.parametrize(
    "header",
    [
        *(
            "X-Spam-Status: Yes,\n\tscore=9",
            "Status: RO",
            "X-Gmail-Labels: Spam",
            "X-Bogosity: Spam",
        ),
        *(
            "X-Rspamd-Score: 9",
            "Newsgroups: spam",
            "X-Mozilla-Status: 1",
            "X-Nbcli-Label: spam",
            "X-UID: 7",
        ),
        *("X-Purgate-Type: spam", "X-YahooFilteredBulk: 192.0.2.1", "X-VR-STATUS: SPAM"),
        *("X-Vade-Verdict: clean", "X-CMAE-Score: 0", "X-TM-AS-Result: No", "X-Ham-Report: a"),
        *(
            "X-A-Filter-Of-Tomorrow: Yes",
            "IronPort-PHdr: 9a23",
        ),
    ],
)
def test_no_label_leaks_in_through_a_header(header):
    def model(extra):
        return saved_bytes(nbcli.train_texts([mail("buy", extra), mail("lunch")], ["spam", "ham"]))

    assert model(header + "\n") == model("")


def test_only_a_known_word_makes_a_text_known(mail_model):
    texts = ["", "zzyzx qwfp", "! ... ?", "pleasezzz", mail("zzyzx", subject="qwfp"), SPAM]
    labels = [verdict.label for verdict in nbcli.classify_many(mail_model, texts)]
    assert [label == "unsure" for label in labels] == [True] * 4 + [False] * 2
