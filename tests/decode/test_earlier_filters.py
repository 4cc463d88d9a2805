import re

import pytest

import nbcli
from nbcli.decode.document import read_document
from tests.support import HAM, SAMPLES, SPAM, mail, words

NOTICE = """Spam detection software, running on the system "mx.example.org",
has identified this incoming email as possible spam.

Content preview:  {preview} [...]

Content analysis details:   (7.5 points, 5.0 required)

 pts rule name              description
---- ---------------------- --------------------------------------------------
 4.0 SOME_RULE              BODY: Goes on at length about money, medicine, lotteries
                            plus whatever else one expects from strangers
-0.5 ANOTHER_RULE           Came through seven relays, each listed somewhere
"""
PITCH = "Cheap watches, pills, loans, diplomas! Order today from our casino pharmacy outlet now"
RELAYED = "Received: from sender.example ([192.0.2.7]) by mx.example.org with ESMTP\n"


def report(original, notice=None, kind="message/rfc822", above="", first="text/plain"):
    """Wrap a mail in the form that SpamAssassin's `report_safe` gives."""
    head = original.partition(b"\n\n")[0].decode("latin-1") + "\n"
    shown = "".join(re.findall(r"(?m)^(?:From|To|Subject|Date):.*\n(?:[ \t].*\n)*", head))
    notice = notice or NOTICE.format(preview=" ".join(read_document(original).text.split()[:30]))
    cut = f"cut{len(original)}"
    start = (
        f"{above}Received: from localhost by mx.example.org\n\twith SpamAssassin (version 4.0.1);\n"
        f"{shown.replace('Subject:', 'Subject: [Filtered 7.5]')}X-Spam-Flag: YES\n"
        f'Content-Type: multipart/mixed; boundary="{cut}"\n\n'
        f"--{cut}\nContent-Type: {first}; charset=UTF-8\n\n{notice}\n"
        f"--{cut}\nContent-Type: {kind}; x-spam-type=original\n\n"
    )
    return start.encode() + original + f"\n--{cut}--\n".encode()


@pytest.mark.parametrize("kind", ["message/rfc822", "text/plain"])
def test_a_report_is_read_as_the_mail_that_it_holds(kind):
    originals = [path.read_bytes() for path in SAMPLES.glob("corpus/*/*")]
    assert len(originals) == 88
    for original in originals:
        assert read_document(report(original, kind=kind)) == read_document(original)


def test_a_report_with_crlf_or_within_another():
    assert words(report(SPAM).replace(b"\n", b"\r\n")) == words(SPAM)
    assert read_document(report(report(SPAM))) == read_document(SPAM)


def test_headers_that_a_report_gained_on_its_way_stay_on_top():
    above = "Authentication-Results: mx.example.org; dmarc=fail\n" + RELAYED
    assert read_document(report(HAM, above=above)).head == above + read_document(HAM).head


def test_a_model_of_reports_is_the_model_of_their_mail(mail_model):
    spams = [path.read_bytes() for path in sorted(SAMPLES.glob("corpus/spam/*"))]
    assert not nbcli.learn(mail_model, documents=map(report, spams), label="spam").added


@pytest.mark.parametrize(
    "forged",
    [
        report(HAM, PITCH),
        report(HAM, NOTICE.format(preview=PITCH)),
        report(HAM, NOTICE.format(preview="") + PITCH.replace(" ", "\n\n")),
        report(HAM, f" 1.0 RULE {PITCH}", above=RELAYED),
        report(HAM, f"<p>{PITCH}", first="text/html"),
        report(HAM).replace(b"[Filtered 7.5]", PITCH.encode()),
        report(HAM, f"hello\n--cut{len(HAM)}\n\n{PITCH}"),
        report(mail(PITCH), above="Content-Transfer-Encoding: base64\n"),
        report(mail(PITCH), above="Subject: lunch\n").replace(b"x-spam-type", b"x-spam-typed"),
        mail(subject=f"{PITCH} lunch", headers="X-Spam-Prev-Subject: lunch\n"),
        mail(subject=PITCH, headers="X-Spam-Prev-Subject: (nonexistent)\n"),
        mail(subject=f"[SPAM {PITCH}]"),
    ],
    ids=range(12),
)
def test_a_forged_report_or_tag_hides_nothing(forged):
    assert set(words(PITCH)) <= set(words(forged))


def test_a_report_that_shows_another_sender_keeps_its_own_headers():
    forged = report(HAM).replace(b"\nFrom:", b"\nFrom: Your Bank <a@bank.example>\nX-Was:", 1)
    assert "From: Your Bank" in read_document(forged).head


@pytest.mark.parametrize(
    "tag",
    [
        *("*****SPAM*****", "*** SPAM ***", "[SPAM]", "[Spam 7.5]", "{Spam?}", "SPAM:", "[BULK]"),
        *("[Suspected Spam] ***SPAM***", "***SPAM(6.2)***", "(SPAM? 08.00)"),
    ],
)
def test_a_tag_for_spam_is_no_part_of_the_subject(tag):
    assert read_document(mail(subject=f"{tag} greetings")) == read_document(mail())


@pytest.mark.parametrize("subject", ["Spam filters", "[spamassassin] news", "Re: [SPAM] a", "Bulk"])
def test_a_subject_about_spam_stays(subject):
    assert read_document(mail(subject=subject)).subject == f" {subject}"


def test_rewritten_headers_are_read_as_they_were_sent():
    earlier = "X-Spam-Prev-Subject: greetings\nX-Spam-Prev-From: a@example.com\n"
    tagged = mail(subject="++Werbung++ greetings", headers=earlier)
    tagged = tagged.replace(b"From:", b"From: (suspect)", 1)
    assert read_document(tagged) == read_document(mail(headers=earlier))
