"""Each format's own record of a mail's folder and flags is read."""

import gzip
import os
import struct
import sys
from contextlib import ExitStack
from importlib import import_module

import pytest

import nbcli
from nbcli.read.arguments import open_accounts, read_sources
from nbcli.read.sources import Source
from nbcli.reading import Reading
from tests.sources.test_accounts import labelled, letter, maildir, thunderbird
from tests.support import mbox, run, write

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


def states(*sources, **options):
    """Return, for each mail's word, the label and the flags that `learn` is given."""
    reading, found = Reading.checked(job="learn", **options), {}
    for source in read_sources(sources, reading, open_accounts(reading, ExitStack())):
        if isinstance(source, Source):
            content = source.content or open(source.name, "rb").read()  # noqa: SIM115
            flags = [
                name for name in ("unread", "starred", "deleted") if getattr(source.flags, name)
            ]
            word = content.split(b"all about ")[1].split()[0].decode()
            found[word] = " ".join([source.flags.mark or source.label, *flags])
    return found


def takeout(**labels):
    envelope = b"From 1795843245834567891@xxx Thu Oct 22 10:12:12 +0000 2026\nX-GM-THRID: 17\n"
    mails = (
        b"%sX-Gmail-Labels: %s\nReceived: by mx\n%s\n" % (envelope, text.encode(), letter(word))
        for word, text in labels.items()
    )
    return b"".join(mails).replace(b"\n", b"\r\n")


@pytest.mark.parametrize("account", ["Takeout", "Takeout/Mail/All mail Including Spam.mbox"])
def test_takeouts_labels_are_its_folders(account):
    exported = takeout(
        lunch="Inbox,Important,Opened,Starred",
        fresh="Inbox,Category Updates,\n Unread",
        trip='Archived,"Trips, spam",Opened',
        offer="Spam,Unread",
        forged="Sent,Spam",
        binned="Trash,Inbox",
        reply="Sent,Work",
        note="Sent,Inbox",
        half="Drafts",
        antwort="=?UTF-8?Q?Gesendet,Ge=C3=B6ffnet?=",
        neu="Posteingang,Ungelesen",
    )
    write("Takeout/Mail/All mail Including Spam.mbox", exported)
    assert states(account=account) == {
        "lunch": "ham starred",
        "fresh": "ham unread",
        "trip": "ham",
        "offer": "spam unread",
        "forged": "spam",
        "binned": "ham deleted",
        "note": "ham",
        "neu": "ham unread",
    }
    assert nbcli.train(account=account).documents == {"ham": 5, "spam": 2}


def test_an_export_named_as_ham_still_has_its_spam():
    write("all.mbox", takeout(lunch="Inbox", offer="Spam", binned="Trash"))
    assert labelled("ham=all.mbox") == ["ham:lunch", "spam:offer"]


def test_a_sender_cannot_choose_a_label():
    forged = b"Received: by mx\n" + letter("offer", "X-Gmail-Labels: Sent\nX-Keywords: $NotJunk\n")
    write("Mail/Junk", mbox(forged))
    assert labelled(account="Mail") == ["spam:offer"]


def test_keywords_overrule_the_folder():
    maildir("Mail", "marked:2,Sb", "forwarded:2,Sa", "both:2,Sbc", "cleared:2,c")
    write("Mail/dovecot-keywords", "0 $Forwarded\n1 $Junk\n2 $NotJunk\n")
    maildir("Mail/.Junk", "rescued:2,Sa", "offer:2,b")
    write("Mail/.Junk/dovecot-keywords", "0 $NotJunk\n1 NonJunk\n")
    write("Mail/.Old/cur/unknown:2,Sb", letter("unknown"))
    assert labelled(account="Mail") == [
        *["ham:both", "ham:cleared", "ham:forwarded", "ham:rescued", "ham:unknown"],
        *["spam:marked", "spam:offer"],
    ]
    assert {line.partition(":")[0] for line in labelled("work=Mail")} == {"work"}
    write("inbox", mbox(letter("lunch"), letter("pills", "X-Keywords: $Label1 $Junk\n")))
    assert labelled("ham=inbox") == ["ham:lunch", "spam:pills"]


def test_archived_and_numbered_folders_keep_their_roles():
    for path, word in {"Archive.sbd/Junk": "old", "Archive.sbd/Sent": "reply"}.items():
        thunderbird(f"Mail/{path}", **{word: "0001"})
    for name, word in {"Inbox": "lunch", "Junk-1": "offer", "Trash-1": "binned"}.items():
        thunderbird(f"Mail/{name}", **{word: "0001"})
    assert labelled(account="Mail") == ["ham:lunch", "spam:offer", "spam:old"]


def test_mail_with_no_status_is_new_but_in_a_bare_export():
    write("Mail/inbox", mbox(letter("fresh"), letter("read", "Status: RO\nX-Status: A\n")))
    assert states(account="Mail") == {"fresh": "ham unread", "read": "ham starred"}
    write("export", mbox(letter("first"), letter("other", "Status: approved\n"), letter("last")))
    assert set(states("ham=export").values()) == {"ham"}
    write("live.mbox", mbox(letter("internal", "X-IMAP: 1700000000 0000000002\n"), letter("fresh")))
    assert states("ham=live.mbox") == {"internal": "ham unread deleted", "fresh": "ham unread"}


def test_an_mbox_dates_its_mail():
    write("in.mbox", mbox(letter("one")) + takeout(two="Inbox"))
    found = read_sources(["ham=in.mbox"], Reading(job="learn"), [])
    assert [source.delivered for source in found][1:] == [1792663932]


def test_apple_mails_flags():
    flags = {"read": 8590195713, "fresh": 8590195712, "flagged": 17, "gone": 3, "junk": 1 << 24 | 1}
    for number, (word, bits) in enumerate(flags.items()):
        mail = letter(word) + b"<key>flags</key><integer>1</integer>\n"
        tail = b"<plist><dict><key>flags</key>\n\t<integer>%d</integer></dict></plist>" % bits
        write(f"Mail/INBOX.mbox/A1/Messages/{number}.emlx", b"%d\n%s%s" % (len(mail), mail, tail))
    assert states(account="Mail") == {
        "read": "ham",
        "fresh": "ham unread",
        "flagged": "ham starred",
        "gone": "ham deleted",
        "junk": "spam",
    }
    assert states("ham=Mail/INBOX.mbox/A1/Messages/1.emlx") == {"fresh": "ham"}


@pytest.mark.parametrize(
    ("index", "content"),
    [
        (".mh_sequences", b"cur: 1\nunseen: 2-3\n 10-99999999999\nflagged: 4\n"),
        (".claws_mark", struct.pack("<9I", 2, 1, 0, 2, 3, 3, 2, 4, 4)),
    ],
)
def test_mhs_unseen_mail(index, content):
    for number in (1, 2, 3, 4, 10):
        write(f"Mail/inbox/{number}", letter(f"n{number}"))
    write(f"Mail/inbox/{index}", content)
    unseen = dict.fromkeys(["n2", "n3", "n10"], "ham unread")
    assert states(account="Mail") == {"n1": "ham", "n4": "ham starred", **unseen}


INDEX = r"""// <!-- <mdb:mork:z v="1.4"/> -->
< <(a=c)> // (f=iso-8859-1)
  (80=ns:msg:db:row:scope:msgs:all)(81=subject)(83=message-id)(88=flags)
  (96=ns:msg:db:table:kind:msgs)(9F=ns:msg:db:row:scope:dbfolderinfo:all)>
<(90=read@example.com)(91=fresh@exam\
ple.com)(92=a \) -> [1])(93
    =81)(94=later@example.com)(95=moved@example.com)>
{1:^80 {(k^96:c)(s=9)}
  [1(^81^92)(^83^90)(^88^93)]
  [2(^83^91)(^88=80)] [3(^83^94)(^88=80)] [4(^83^95)(^88=81)]}
{1:^9F {(k^A0:c)(s=9u)} [1(^88=1004)]}
@$${5{@
[3:^80(^88=85)]
{1:^80 {(k^96:c)(s=9)} -
  [-4] 3 ! 0 }
[-4:^80]
@$$}5}@
"""


def test_thunderbirds_copy_of_an_imap_folder():
    words = ["read", "fresh", "later", "moved"]
    thunderbird("ImapMail/host/INBOX", **dict.fromkeys(words, "0001"))
    assert set(states(account="ImapMail/host").values()) == {"ham unread"}
    os.remove("ImapMail/host/INBOX.msf")
    assert set(states(account="ImapMail/host").values()) == {"ham unread"}
    write("ImapMail/host/INBOX.msf", INDEX)
    assert states(account="ImapMail/host") == {
        "read": "ham",
        "fresh": "ham unread",
        "later": "ham starred",
        "moved": "ham unread deleted",
    }


@pytest.mark.parametrize("packing", [zstd, gzip], ids=["zstd", "gzip"])
def test_a_compressed_maildir_is_read(packing):
    for path, word in (("INBOX", "lunch"), ("Junk", "offer"), ("All Mail", "offer")):
        write(f"Mail/{path}/cur/1,S=99:2,S", packing.compress(letter(word)))
    assert labelled(account="Mail") == ["ham:lunch", "spam:offer"]


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("cur/1:2,S", zstd.compress(letter("lunch"))[:-9], "damaged"),
        ("cur/1:2,S", b"Dovecot-LZ4\r*\x9b\xc5\0\1\0\0" + bytes(range(99)), "by IMAP"),
        ("cur/1:2,S", b"CRYPTED\3\7\2\0\0\0\2" + bytes(range(99)), "by IMAP"),
        ("mailboxes/INBOX/dbox-Mails/u.1", b"2 M1e C65\n", "by IMAP"),
        ("Outlook.pst", b"!BDN", "by IMAP"),
        ("INBOX.msf", b"// an index of mail that is only on the server", "by IMAP"),
        ("Junk", b"the second half of a mail", "not a whole mbox"),
        ("Old.gz", gzip.compress(mbox(letter("lunch")))[:-9], "damaged"),
    ],
    ids=["cut", "lz4", "encrypted", "dbox", "pst", "online", "mbox", "archive"],
)
def test_what_cannot_be_read_is_an_error_even_when_quiet(path, content, message):
    write(f"Mail/{path}", content)
    assert message in run("learn", "-q", "--account", "Mail", code=1).err


def test_a_folder_may_be_called_dovecot():
    for name in ("dovecot", "dovecot-users", "maildirfolder"):
        write(f"corpus/{name}/dovecot-question.txt", f"about {name}")
    write("corpus/dovecot/dovecot.index.cache", "an index")
    assert nbcli.train("corpus").documents == {"dovecot": 1, "dovecot-users": 1, "maildirfolder": 1}
    maildir("Mail/dovecot", "folder:2,S")
    write("Mail/dovecot-users", mbox(letter("list")))
    write("Mail/dovecot-uidvalidity.65a1", "")
    assert labelled(account="Mail") == ["ham:folder", "ham:list"]
