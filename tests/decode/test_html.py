import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbcli.decode.document import read_document
from nbcli.decode.html.boxes import BOX_PROPERTIES
from tests.decode.hidings import HIDDEN, SHOWN
from tests.support import words


@pytest.mark.parametrize("markup", HIDDEN, ids=lambda markup: markup[:80])
def test_hidden_text_is_not_read(markup):
    assert words(markup.replace("{}", "chat") + " pitch", kind="html") == ["pitch"]


@pytest.mark.parametrize("markup", SHOWN, ids=lambda markup: markup[:80])
def test_text_that_only_seems_hidden_is_read(markup):
    assert words(markup.replace("{}", "pitch"), kind="html") == ["pitch"]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("fr<b></b>ee fr<!-- x -->ee fr&#101;e", "free free free"),
        ("fr<div hidden>x</div>ee fr<p style=display:inline>e</p>e", "free free"),
        ("fr<i style=font-size:0>x</i>ee one<i style=display:block>two</i>", "free one two"),
        ("<table><tr><td>one</td><TD>two</TD></tr></table>three<br>four", "one two three four"),
        ("<head><title>a</title><style>b{}</style></head><script>c</script>seen", "seen"),
        ('<div style="font-size:0"><p style="font-size:14px">seen</p>unseen</div>', "seen"),
        ("<body text=white background=a.gif>seen", "seen"),
        ('<!doctype html><div style="font-size:0"><table><td>unseen</table></div>seen', "seen"),
        ("<p><font color=white>a<p>b</font>seen" + "<br>" * 2000, "seen"),
    ],
    ids=lambda text: text[:60],
)
def test_words(html, expected):
    assert words(html, kind="html") == expected.split()


def test_links_and_alt_text_are_those_that_are_displayed():
    page = read_document(
        """<a href="http://a.example/">text</a> <a href=http://empty.example> </a>
        <p style=font-size:0><a href=http://b.example><img src=http://c.example/i alt="Buy
        now"></a><a href=http://tiny.example>text</a></p>
        <div hidden><a href=http://hidden.example>x</a><img src=//hid.example alt=chat></div>
        <img src=http://pixel.example width=1 height=1 alt=chat>""",
        "html",
    )
    hosts = [link.split("/")[2] for link in page.links.split("\n")]
    assert hosts == ["a.example", "c.example", "b.example", "pixel.example"]
    assert page.alts == "Buy now"


def test_other_addresses_are_links():
    page = read_document(
        """<base href=//a.example><table background=//b.example><td>
        <img srcset="//c.example 1x, //d.example 2x"><td hidden background=//e.example>""",
        "html",
    )
    assert sorted(page.links.split()) == [f"//{host}.example" for host in "abcd"]


def test_many_links_are_bounded_and_whole():
    links = [f"http://host{number}.example/" for number in range(3000)]
    read = read_document("".join(f"<a href={link}>x</a>" for link in links), "html").links
    assert len(read) < 10_000
    assert {links[0], links[-1]} < set(read.split("\n")) < set(links)


CSS = [
    *(
        f";{name}:"
        for name in (*sorted(BOX_PROPERTIES), "color", "font", "background", "--", "all")
    ),
    *("calc(", "rgb(", "lab(", "color(", "var(--", "matrix(", "rect(", "inset(", "scale(", "min("),
    *("0", "1e999", "-1", ".5", "px", "%", "em", "none", "#", "fff", "@media", "p", "::before"),
    *"/*(),{}[]'\\&:>",
    *(" ", "!important", "content:", "attr(", "²", "\\0", "\\d800", "</style><p style='"),
]


@given(st.lists(st.sampled_from(CSS), max_size=30))
def test_any_style_is_read(pieces):
    css = "".join(pieces)
    html = f'seen <p style="{css}">a<font color="{css}">b</font></p><style>p{{{css}}}{css}</style>'
    assert set(words(html, kind="html")) >= {"seen"} or "{" in css
