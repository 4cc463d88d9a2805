"""Large inputs made from the public corpora. Each is made once, in the current folder."""

import base64
import csv
import quopri
import random
import re
from collections import Counter
from functools import wraps
from itertools import islice
from pathlib import Path

from benchmarks import splits

ENVELOPE = b"From MAILER-DAEMON Thu Jan  1 00:00:00 2004\n"
_WORD = re.compile(rb"(?<= )[a-z]{5,}(?= )")
TO_CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз")
_KANA = "あかさたなはまやらわいきしちにみりうくすつるのをんで"
_CHARSETS = {
    "ru": ["koi8-r", "windows-1251", "utf-8"],
    "ja": ["iso-2022-jp", "shift_jis", "euc-jp"],
    "zh": ["gb2312", "gbk", "utf-8"],
}


def once(make):
    """`make(path, ...)` runs only if the path is not there yet."""

    @wraps(make)
    def made(name, *arguments):
        if not Path(name).exists():
            make(Path(f"{name}.part"), *arguments)
            Path(f"{name}.part").rename(name)
        return name

    return made


def suffix(number):
    """Letters that set one copy's rare words apart from another's."""
    return "".join(chr(ord("a") + int(digit)) for digit in str(number)).encode() if number else b""


def varied(texts, copies):
    """Copies of some texts in which the rare words differ, so that the vocabulary grows too."""
    counts = Counter(word for text in texts for word in _WORD.findall(text))
    marked = [_WORD.sub(lambda w: w[0] + b"\0\1" * (counts[w[0]] <= 3), text) for text in texts]
    for copy in range(copies):
        yield from (text.replace(b"\0\1", suffix(copy)) for text in marked)


def in_mbox(message):
    body = re.sub(rb"\AFrom .*\n", b"", message)
    return ENVELOPE + re.sub(rb"(?m)^From ", b">From ", body).rstrip(b"\n") + b"\n\n"


@once
def mailboxes(path, corpora, copies):
    """A folder that holds ham.mbox and spam.mbox."""
    path.mkdir(exist_ok=True)
    for label in ("ham", "spam"):
        files = sorted((corpora / "spamassassin" / label).iterdir())
        with open(path / f"{label}.mbox", "wb") as mbox:
            mbox.writelines(varied([in_mbox(file.read_bytes()) for file in files], copies))


@once
def account(path, corpora, count):
    """A Maildir with a Junk folder, in which everything has been read."""
    files = splits.mails(corpora)
    random.Random(0).shuffle(files)  # so that a small account has both classes
    messages = varied([file.read_bytes() for file in files], count // len(files) + 1)
    for number, message in zip(range(count), messages, strict=False):
        folder = path / (".Junk" if files[number % len(files)].parent.name == "spam" else "")
        for part in ("cur", "new", "tmp"):
            (folder / part).mkdir(parents=True, exist_ok=True)
        stamped = re.sub(rb"(?im)^(message-id: <)", rb"\g<1>%d." % number, message, count=1)
        (folder / "cur" / f"{number}.mail:2,S").write_bytes(stamped)


@once
def mixed_mail(path, corpora, count):
    """Like `mailboxes`, with three mails in five given a Russian, Japanese or Chinese subject and
    body. The Russian and the Japanese have the bytes of those languages, if not their words."""
    path.mkdir(exist_ok=True)
    chance = random.Random(0)
    english = [text.lower() for _, text in short_texts(corpora, "rt-polarity", 5000)]
    chinese = [text for _, text in short_texts(corpora, "thucnews", 5000)]
    sentences = {
        "ru": [text.translate(TO_CYRILLIC) for text in english],
        "ja": ["".join(c + chance.choice(_KANA) for c in text) + "。" for text in chinese],
        "zh": chinese,
    }
    files = splits.mails(corpora)
    for label in ("ham", "spam"):
        originals = [file.read_bytes() for file in files if file.parent.name == label]
        with open(path / f"{label}.mbox", "wb") as mbox:
            copies = varied(originals, count // len(files) + 1)
            for message in islice(copies, round(count * len(originals) / len(files))):
                if language := chance.choice(["ru", "ja", "zh", None, None]):
                    own = chance.sample(sentences[language][label == "spam" :: 2], 25)
                    message = _translated(message, own, chance.choice(_CHARSETS[language]), chance)
                mbox.write(in_mbox(message))


def _translated(message, sentences, charset, chance):
    """A third are HTML. One in ten declares no charset, and one in twenty a wrong one."""
    head = message.partition(b"\n\n")[0] + b"\n"
    head = re.sub(rb"(?im)^(?:content-|subject|mime-).*\n(?:[ \t].*\n)*", b"", head)
    kind = chance.choice(["plain", "plain", "html"])
    line = '<p align=left><font face=Arial color="#333333"><b>{}</b></font></p>\n'
    text = "".join((line if kind == "html" else "{}\n").format(one) for one in sentences[1:])
    subject, body = sentences[0][:30].encode(charset, "ignore"), text.encode(charset, "ignore")
    declared = chance.choices([charset, None, "iso-8859-1"], [17, 2, 1])[0]
    if declared and chance.random() < 0.7:
        subject = b"=?%s?B?%s?=" % (declared.encode(), base64.b64encode(subject))
    encoders = {
        "8bit": bytes,
        "base64": base64.encodebytes,
        "quoted-printable": quopri.encodestring,
    }
    encoding = chance.choice(list(encoders))
    content = f"Content-Type: text/{kind}" + (f"; charset={declared}" if declared else "")
    content += f"\nContent-Transfer-Encoding: {encoding}\n\n"
    return b"%sSubject: %s\n%s%s" % (head, subject, content.encode(), encoders[encoding](body))


@once
def newsletters(path, corpora, count):
    """Like `mailboxes`: about 45 kB of nested tables each, from the templates of 200 senders."""
    path.mkdir(exist_ok=True)
    chance = random.Random(0)
    texts = [text for _, text in short_texts(corpora, "rt-polarity", 5000)]
    for side, label in enumerate(("ham", "spam")):
        with open(path / f"{label}.mbox", "wb") as mbox:
            for _ in range(count // 2):
                sender, stories = (
                    2 * chance.randrange(100) + side,
                    chance.sample(texts[side::2], 45),
                )
                mbox.write(in_mbox(_newsletter(sender, stories)))


def _newsletter(sender, stories):
    ink, site = f"#{sender * 7919 % 0x999999:06x}", f"https://news{sender}.example"
    font = f"font-family:Helvetica,Arial,sans-serif;font-size:{13 + sender % 5}px;line-height:150%"
    table = '<table role="presentation" border="0" cellpadding="0" cellspacing="0" width="100%">'
    sheet = f"""body{{margin:0;padding:0;background:#f4f4f4}} table,td{{border-collapse:collapse}}
        img{{border:0;height:auto;outline:none}} .story a{{color:{ink}}} h2{{font-size:20px}}
        a[x-apple-data-detectors]{{color:inherit!important}} #outlook a{{padding:0}}
        .wide{{width:100%}} @media (max-width:480px){{.wide{{display:block!important}}}}"""
    rows = "".join(
        f"""<tr><td class="story" style="padding:{n % 3 * 8}px 24px;font-size:0;background:#fff">
        {table}<tr><td class="wide" style="vertical-align:top;width:120px">
        <img src="{site}/{n}.png" alt="{story[:20]}" style="display:block;border:0"></td>
        <td class="wide" style="{font};color:#333;text-align:left">
        <p style="margin:0 0 8px;{font}">{story}</p><a href="{site}/c/{len(story)}-{n}?u={sender}"
        style="{font};color:#fff;background:{ink};display:inline-block;padding:8px">More</a>
        </td></tr></table></td></tr>"""
        for n, story in enumerate(stories)
    )
    html = f"""<!doctype html><html><head><style>{sheet}</style></head><body>
        <div style="display:none;max-height:0;overflow:hidden">{stories[0]}</div>
        {table}{rows}</table></body></html>"""
    return (
        f"From: news@news{sender}.example\nSubject: {stories[1][:50]}\n"
        "Content-Type: multipart/alternative; boundary=b\n\n"
        f"--b\nContent-Type: text/plain; charset=utf-8\n\n{' '.join(stories)}\n"
        "--b\nContent-Type: text/html; charset=utf-8\n"
        "Content-Transfer-Encoding: quoted-printable\n\n"
        f"{quopri.encodestring(html.encode()).decode()}\n--b--"
    ).encode()


def short_texts(corpora, name, count):
    """Labels and texts from a set's training half, repeated up to `count`."""
    rows = splits.rows(corpora / "text" / name / "train.csv")
    random.Random(0).shuffle(rows)
    texts = varied([" ".join(row["text"].split()).encode() for row in rows], count // len(rows) + 1)
    return [(rows[n % len(rows)]["label"], next(texts).decode()) for n in range(count)]


@once
def lines(path, corpora, name, count, labelled):
    pattern = "__label__{} {}\n" if labelled else "{1}\n"
    path.write_text("".join(pattern.format(*pair) for pair in short_texts(corpora, name, count)))


@once
def text_table(path, corpora, name, count):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([("label", "text"), *short_texts(corpora, name, count)])


@once
def number_table(path, count, width=10):
    """Measurements of three classes."""
    chance = random.Random(0)
    with open(path, "w") as file:
        file.write(",".join([*(f"x{column}" for column in range(width)), "label"]) + "\n")
        for _ in range(count):
            label = chance.randrange(3)
            cells = [
                f"{chance.gauss(label * column / 5, 1 + column):.4f}" for column in range(width)
            ]
            file.write(",".join([*cells, "abc"[label]]) + "\n")
