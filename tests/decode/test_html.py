import pytest

import nbcli
from tests.support import HAM, mail, words

PROSE = " ".join((words(HAM) * 50)[:500])
PITCH = "<p>Claim your prize money immediately! Only a million, no risk, just click.</p>"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("fr<b></b>ee fr<!-- x -->ee fr&#101;e", "free free free"),
        ("<table><tr><td>one</td><TD>two</TD></tr></table>three<br>four", "one two three four"),
        ("<head><title>a</title><style>b{}</style></head><script>c</script>seen", "seen"),
        ('<div style="font-size:0"><p style="font-size:14px">seen</p>unseen</div>', "seen"),
        ("<style>@media (max-width:1px){.a{display:none}}</style><p class=a>seen</p>", "seen"),
        ('<p style="font-size:0.9em; line-height:0; opacity:0.5">seen</p>', "seen"),
        ("<p hidden><b hidden>a</b><i style='font-size:0'>b</i></p>seen", "seen"),
    ],
)
def test_visible_text(html, expected):
    assert words(html, kind="html") == expected.split()


@pytest.mark.parametrize(
    "hiding",
    [
        *('<div style="DISPLAY: none">{}</div>', "<div hidden>{}</div>", "<!-- {} -->"),
        *('<span style="font-size:0px">{}</span>', '<font size="0">{}</font>'),
        *('<p style="visibility:hidden">{}</p>', '<p style="opacity:0">{}</p>'),
        '<p style="max-height:0;overflow:hidden">{}</p>',
        "<style>.x {{display:none}}</style><p class=x>{}</p>",
    ],
)
def test_hidden_words_do_not_move_a_verdict(mail_model, hiding):
    plain, padded = (
        mail(html, "Content-Type: text/html\n") for html in (PITCH, hiding.format(PROSE) + PITCH)
    )
    first, second = nbcli.classify_many(mail_model, [plain, padded])
    assert first.log_scores == second.log_scores
