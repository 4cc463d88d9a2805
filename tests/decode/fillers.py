"""Mail whose pitch stands before, after or between whatever trips a limit. "chat" is hidden."""

import base64

from tests.support import mail

HTML = "Content-Type: text/html\n"
MULTIPART = "Content-Type: multipart/mixed; boundary=b\n"


def numbered(pattern, count):
    return "".join(pattern.replace("#", str(number)) for number in range(count))


def page(before, after=""):
    return lambda pitch: mail(f"{before()}<p hidden>chat</p>{pitch}{after and after()}", HTML)


def around(filler):
    return page(filler, filler)


def encoded(pitch):
    text = base64.encodebytes(f"<p hidden>chat</p>{pitch}".encode()).decode()
    return f"{HTML}Content-Transfer-Encoding: base64\n\n{text}"


def nested(pitch, depth=5000):
    level = "Content-Type: multipart/mixed; boundary=#-\n\n--#-\n"
    return mail().partition(b"\n\n")[0] + f"\n{numbered(level, depth)}{encoded(pitch)}".encode()


def among(filler, tail=""):
    return lambda pitch: mail(f"{filler()}--b\n{encoded(pitch)}{tail and tail()}--b--", MULTIPART)


FILLED = {
    "nested tags": around(lambda: "<q>" * 4100),
    "repeated tags": around(lambda: "<li><dd>" * 100_000),
    "empty elements": around(lambda: numbered("<i id=#></i>", 9000)),
    "nested empty elements": around(lambda: numbered("<div id=#><b><br></b></div>", 9000)),
    "hidden from the middle on": page(
        str, lambda: f"{numbered('<b>#</b>', 9000)}<div hidden>{numbered('<b>#</b>', 9000)}chat"
    ),
    "hidden up to the middle": page(
        lambda: f"<div hidden>{numbered('<b>#</b>', 9000)}</div>{numbered('<b>#</b>', 9000)}"
    ),
    "varied tags": page(lambda: numbered("<p hidden>chat #</p>", 150_000)),
    "a long hidden element": page(lambda: f"<div hidden>{numbered('<p>chat #', 60_000)}</div>"),
    "a long table": page(lambda: f"<table>{numbered('<tr><td><font size=2>#', 30_000)}</table>"),
    "hidden text": around(lambda: f"<div hidden>{numbered('chat # ', 300_000)}</div>"),
    "a long comment": around(lambda: f"<!--{'chat ' * 600_000}-->"),
    "spaces": around(lambda: "&nbsp;" * 600_000),
    "attributes": around(lambda: "<p " + numbered('a#=">" ', 60_000) + " hidden>chat</p>"),
    "html tags": page(lambda: "".join(f"<html {numbered(f'a{n}_# ', 400)}>" for n in range(300))),
    "unclosed formatting": page(lambda: "<p>" + numbered("<b a=#>", 5000) + "<p>x" * 5000),
    "a long open link": page(lambda: "<p><a href=" + "x" * 1_000_000 + ">" + "<p>x" * 900),
    "selectors": page(lambda: f"<style>q{' div' * 30}{{display:none}}</style>" + "<div>" * 3000),
    "nested rules": page(lambda: "<style>" + f"{'a' * 300}{{color:red;" * 5000 + "</style>"),
    "variables": page(lambda: f"<i style='--a:{'var(--a)' * 99};{'top:var(--a);' * 999}'></i>"),
    "blank lines": lambda pitch: mail("\n" * 3_000_000 + pitch + "\n" * 3_000_000, MULTIPART),
    "long text": lambda pitch: mail(numbered("# ", 400_000) + pitch),
    "swelling": lambda pitch: mail("\u0301" + "\ufdfa" * 1_000_000 + pitch),
    "punycode": lambda pitch: mail(
        f"{'a' * 200_000}-{'b' * 200_000} {pitch}", "Content-Type: text/plain; charset=punycode\n"
    ),
    "nested parts": nested,
    "attached messages": lambda pitch: mail(
        "Content-Type: message/rfc822\n\n" * 1000 + encoded(pitch), "Content-Type: message/rfc822\n"
    ),
    "parts": among(lambda: "--b\n\n" * 300_000),
    "parts on both sides": among(lambda: "--b\n\n" * 101_000, lambda: "--b\n\n" * 101_000),
    "parts with text": among(lambda: numbered("--b\n\n#\n", 20_000)),
    "junk in base64": lambda pitch: mail(
        "!" * 3_000_000 + base64.b64encode(pitch.encode()).decode() + "!" * 3_000_000,
        "Content-Transfer-Encoding: base64\n",
    ),
    "headers": lambda pitch: (
        b"X-Filler: filler\n" * 70_000 + mail(f"{pitch}<p hidden>chat", HTML + "X: y\n" * 300_000)
    ),
    "parameters": lambda pitch: mail(
        f"--b\n{encoded(pitch)}", f"Content-Type: multipart/mixed{';' * 400_000} boundary=b\n"
    ),
    "boundary in pieces": lambda pitch: mail(
        f"--ab\n{encoded(pitch)}", "Content-Type: multipart/mixed; boundary*0=a; boundary*1=b\n"
    ),
    "encoded words": lambda pitch: mail(pitch, "X-A: " + "=?x?q?=E9?= a =?a " * 100_000 + "\n"),
}
