"""Learning from what the user did with mail."""

import os
import time
from email import message_from_bytes
from email.message import EmailMessage

import pytest

import nbcli
from tests.support import batches, mail, mbox, objects, run, saved_bytes, start, write


def letter(word, headers=""):
    return mail(f"all about {word}", f"Message-ID: <{word}@example.com>\n{headers}", word)


def fresh_mbox(*letters):
    return mbox(*letters).replace(b"Thu Jan  1 00:00:00 2026", time.asctime().encode())


def maildir(path, *names):
    """Each name is a word and its flags; a bare word is new mail."""
    for folder in ("cur", "new", "tmp"):
        os.makedirs(f"{path}/{folder}", exist_ok=True)
    for name in names:
        write(f"{path}/{'cur' if ':' in name else 'new'}/{name}", letter(name.partition(":")[0]))


def thunderbird(path, **statuses):
    letters = (letter(word, f"X-Mozilla-Status: {bits}\n") for word, bits in statuses.items())
    write(path, fresh_mbox(*letters).replace(b"\n", b"\r\n"))
    write(f"{path}.msf", "// <!-- <mdb:mork:z v='1.4'/> -->")


def labelled(*sources, **options):
    return sorted(
        f"{label}:{subject.strip()}"
        for batch in batches(*sources, labelled=True, **options)
        for label, subject in zip(batch.labels, batch.subjects, strict=True)
    )


def test_unread_mail_waits_unless_it_is_spam():
    maildir("Mail", "read:2,S", "listed:2,", "passed:2,Pa", "fresh")
    maildir("Mail/.Junk", "offer", "prize:2,")
    cron = ("learn", "ham=Mail", "Junk=Mail/.Junk")
    assert "3 added, 0 moved, 0 unchanged, 3 unread" in run(*cron).err
    os.rename("Mail/new/fresh", "Mail/cur/fresh:2,S")
    assert "1 added, 0 moved, 3 unchanged, 2 unread" in run(*cron).err
    assert nbcli.learn("model.json", "ham=Mail/cur/listed:2,").added == 1
    assert nbcli.train(cron[1:]).documents == {"ham": 4, "Junk": 2}


def test_a_class_called_new_is_no_maildir():
    write("stock/new/a", letter("boxed"))
    write("stock/used/b", letter("worn"))
    assert nbcli.learn("model.json", "stock").added == 2


def test_unread_mail_in_thunderbird_waits():
    thunderbird("Inbox", read="0001", replied="0003", fresh="0000")
    change = nbcli.learn("model.json", "ham=Inbox")
    assert (change.added, change.unread) == (2, 1)


def test_unread_mail_in_mutt_waits():
    statuses = {"read": "Status: RO\n", "old": "Status: O\n", "plain": ""}
    statuses["imported"] = "Status: O\nX-Mozilla-Status: 0001\n"
    write("inbox", fresh_mbox(*(letter(word, status) for word, status in statuses.items())))
    change = nbcli.learn("model.json", "ham=inbox")
    assert (change.added, change.unread) == (2, 2)


def test_deleted_mail_is_never_labelled():
    maildir("box/a", "kept:2,S", "gone:2,ST", "unseen:2,T", "keyword:2,St")
    write("box/a/cur/windows;2,ST", letter("windows"))
    thunderbird("box/b/Inbox", held="0001", expunged="0009", unopened="0008")
    thunderbird("box/b/Lone", lone="0009")
    write("box/e/cur/1.eml", letter("filed", "X-Mozilla-Status: 0009\n"))
    write("box/c/imap", mbox(letter("imap", "X-Mozilla-Status2: 00200000\n"), letter("plain")))
    write("box/c/mutt", mbox(letter("mutt", "X-Status: AD\n"), letter("flag", "X-Status: F\n")))
    for name in ("1", ",2", "#3"):
        write(f"box/d/{name}", letter("mh"))
    assert labelled("box") == ["a:kept", "a:keyword", "b:held", "c:flag", "c:plain", "d:mh"]
    assert labelled("spam=box/a/cur/gone:2,ST", "spam=box/b/Lone") == []
    assert sum(len(batch.sources) for batch in batches("box")) == 17


def test_mail_can_be_forgotten_after_it_is_deleted():
    maildir("Mail", "one:2,S", "two:2,S")
    nbcli.learn("model.json", "ham=Mail")
    os.rename("Mail/cur/one:2,S", "Mail/cur/one:2,ST")
    assert nbcli.forget("model.json", "Mail/cur/one:2,ST").removed == 1


def test_a_sender_cannot_mark_mail_as_deleted():
    forged = letter("offer", "X-Mozilla-Status: 0009\nX-Status: D\n")
    write("Junk/cur/1:2,", forged)
    write("quoted", mbox(mail("X-Mozilla-Status: 0009"), mail("X-Status: D")))
    assert len(labelled("spam=Junk", "spam=quoted")) == 3
    assert "1 added" in run("learn", "-l", "spam", stdin=mbox(forged)).err


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("junk", ["Mail/Junk", "./Mail/Junk/", "~/Mail/Junk", "link"])
def test_the_more_specific_source_wins(order, junk):
    maildir("Mail", "lunch:2,S", "slipped:2,S")
    maildir("Mail/Junk", "offer:2,S")
    maildir("Mail/Work", "budget:2,S")
    os.symlink("Mail/Junk", "link")
    sources = ["ham=Mail", f"spam={junk}", "spam=Mail/cur/slipped:2,S"][::order]
    assert labelled(*sources) == ["ham:budget", "ham:lunch", "spam:offer", "spam:slipped"]


FOLDERS = {
    "lunch": ["INBOX"],
    "order": ["Clients", "Bulk"],
    "old": ["Archive", "2024"],
    "offer": ["Courrier ind&AOk-sirable"],
    "prize": ["Junk", "2024"],
    "rescued": ["Junk", "Not spam"],
    "pills": ["[Gmail]", "Spam"],
    "binned": ["Trash"],
    "folder": ["Trash", "Work"],
    "half": ["Drafts"],
    "reply": ["INBOX", "Sent Items"],
}


@pytest.mark.parametrize("layout", ["maildir++", "nested", "thunderbird", "apple", "mh"])
def test_an_account_is_labelled_by_its_folders(layout):
    for word, path in FOLDERS.items():
        if layout == "maildir++":
            maildir("Mail" if path == ["INBOX"] else f"Mail/.{'.'.join(path)}", f"{word}:2,S")
        elif layout == "nested":
            maildir(f"Mail/{'/'.join(path)}", f"{word}:2,S")
        elif layout == "thunderbird":
            thunderbird(f"Mail/{'.sbd/'.join(path)}", **{word: "0001"})
        elif layout == "apple":
            emlx = b"%d\n%s<plist/>" % (len(letter(word)), letter(word))
            write(f"Mail/{'.mbox/'.join(path)}.mbox/A1/Data/Messages/7.emlx", emlx)
        else:
            write(f"Mail/{'/'.join(path)}/1", letter(word))
    write("Mail/msgFilterRules.dat", 'version="9"\nlogging="no"\n')
    write("Mail/cache/1", "no mail")
    write("Mail/.notmuch/xapian/1", "an index")
    assert labelled(account="Mail") == [
        *["ham:lunch", "ham:old", "ham:order", "ham:rescued"],
        *["spam:offer", "spam:pills", "spam:prize"],
    ]
    ham, spam, left_out = run("learn", "--account", "Mail").err.split("\n")[0].split("; ")
    assert ("INBOX" in ham, "Courrier indésirable" in spam, "Drafts" in left_out) == (True,) * 3


@pytest.mark.parametrize("layout", ["maildir", "thunderbird"])
def test_all_mail_gives_only_what_no_other_folder_holds(layout):
    folders = {
        "INBOX": ["lunch"],
        "Sent Mail": ["reply"],
        "Spam": ["offer"],
        "All Mail": ["lunch", "reply", "archived", "offer"],
    }
    for name, words in folders.items():
        if layout == "maildir":
            maildir(f"Mail/{name}", *(f"{word}:2,S" for word in words))
        else:
            thunderbird(f"Mail/{name}", **dict.fromkeys(words, "0001"))
    assert labelled(account="Mail") == ["ham:archived", "ham:lunch", "spam:offer"]


def test_a_source_overrules_an_account():
    maildir("Mail", "lunch:2,S")
    maildir("Mail/.Rubbish", "offer:2,S")
    maildir("Mail/.Sent", "reply:2,S")
    found = labelled("spam=Mail/.Rubbish", "ham=Mail/.Sent", account="Mail")
    assert found == ["ham:lunch", "ham:reply", "spam:offer"]
    said = run("learn", "--account", "Mail", "spam=Mail/.Rubbish", "ham=Mail/.Sent").err
    assert "Mail: ham from INBOX; as you named them: Rubbish, Sent\n" in said


def test_an_empty_mbox_is_a_junk_folder():
    thunderbird("Mail/Inbox", lunch="0001")
    write("Mail/Junk", "")
    said = run("learn", "--account", "Mail").err
    assert said.startswith("Mail: ham from Inbox; spam from Junk\n1 added")


def test_several_accounts():
    maildir("Mail/bin.smith@example.com/Inbox", "lunch:2,S")
    maildir("Mail/bin.smith@example.com/Junk", "offer")
    maildir("Mail/bin.smith@example.com/Lists/spam", "digest:2,S")
    maildir("Mail/imap.sent.example", "budget:2,S")
    maildir("Mail/imap.sent.example/.Junk", "prize")
    thunderbird("Mail/Local Folders/Trash", binned="0001")
    thunderbird("Mail/Local Folders/Clients.sbd/Bulk", order="0001")
    hams = ["ham:budget", "ham:digest", "ham:lunch", "ham:order"]
    assert labelled(account="Mail") == [*hams, "spam:offer", "spam:prize"]
    run("train", *(f"--account=Mail/{name}" for name in os.listdir("Mail") * 2))
    assert nbcli.load("model.json").documents == {"ham": 4, "spam": 2}


def test_an_account_from_its_first_day():
    cron = ("learn", "--account", "~/Maildir", "-q")
    assert "--account takes the folder" in run(*cron, code=1).err
    maildir("Maildir")
    assert (run(*cron).err, os.path.exists("model.json")) == ("", False)
    maildir("Maildir", "fresh")
    assert "1 unread" in run(*cron[:-1]).err
    maildir("Maildir", "lunch:2,S")
    assert run(*cron).err == ""
    maildir("Maildir/.Junk", "offer", "mistaken")
    run(*cron)
    assert nbcli.load("model.json").documents == {"ham": 1, "spam": 2}
    maildir("Maildir/.Archive")
    os.rename("Maildir/.Junk/new/mistaken", "Maildir/.Archive/cur/mistaken:2,S")
    run(*cron)
    assert nbcli.load("model.json").documents == {"ham": 2, "spam": 1}
    assert "drop --label" in run(*cron, "-l", "ham", code=2).err


def forward(*letters):
    outer = EmailMessage()
    outer["From"], outer["Subject"] = "colleague@example.org", "Fwd: is this spam?"
    outer.set_content("have a look")
    outer.add_attachment(message_from_bytes(letters[0], EmailMessage))
    for other in letters[1:]:
        outer.add_attachment(other, "application", "octet-stream", filename="Mail.EML")
    return outer.as_bytes()


def test_attached_messages_stand_in_for_their_forward():
    letters = [letter("offer"), letter("prize")]
    nbcli.learn("direct.json", documents=letters, label="spam")
    write("reports", mbox(forward(*letters), letter("chat")))
    said = run("learn", "--attached", "spam=reports").err
    assert "reports:2: no message is attached" in said
    assert saved_bytes(nbcli.load("model.json")) == saved_bytes(nbcli.load("direct.json"))
    piped = run("learn", "--attached", "-l", "ham", stdin=mbox(forward(letters[0])))
    assert "1 moved" in piped.err
    with pytest.raises(nbcli.InputError, match="as an attachment"):
        nbcli.learn("model.json", documents=[letter("chat")], label="spam", attached=True)


@pytest.mark.parametrize(
    "listed", ["a=b\nc d\n", "a=b\0c d\0", "\ufeffa=b\r\n\r\nc d", "./a=b\n./c d\n"]
)
def test_files_from_a_list(listed):
    write("a=b", letter("offer"))
    write("c d", letter("prize"))
    assert "2 added" in run("learn", "-l", "spam", "--files-from", "-", stdin=listed).err
    assert nbcli.forget("model.json", files_from=write("list", listed)).removed == 2
    assert "--files-from -" in run("learn", "-l", "spam", stdin=listed, code=1).err


def test_a_listed_path_may_be_gone():
    write("here", letter("offer"))
    learn = ("learn", "-l", "spam", "--files-from", "-")
    said = run(*learn, stdin="gone\nhere\n").err
    assert ("skipped gone: listed, but no longer there" in said, "1 added" in said) == (True, True)
    assert "gone and 1 more: no such file" in run(*learn, stdin="gone\nlost\n", code=1).err


def test_a_list_with_stray_spaces(trained):
    write("a", letter("offer"))
    write("b ", letter("prize"))
    found = objects("classify", "--files-from", "-", stdin=" a \nb \n")
    assert [one["source"] for one in found] == ["a", "b "]


def test_lists_that_name_nothing(trained):
    assert objects("classify", "--files-from", "-") == []
    assert "0 added" in run("learn", "-l", "spam", "--files-from", "-", "-m", "new.json").err
    assert "give a list of paths" in run("classify", "--files-from", "nowhere", code=1).err
    for names in ("one.eml\ntwo.eml\n", "1.host:2,S\n"):
        assert "--files-from -" in run("learn", "-l", "spam", stdin=names, code=1).err
    os.mkdir("spam")
    assert "1 added" in run("learn", "-l", "spam", stdin="spam\n").err


def test_a_live_list_is_answered_at_once(trained):
    with start("classify", "--files-from", "-", "--no-header") as process:
        process.stdin.write(b"%s\n" % bytes(write("first", letter("offer"))))
        process.stdin.flush()
        assert b"\tfirst\t" in process.stdout.readline()


def test_what_mh_has_deleted_is_no_mailbox():
    write("Mail/inbox/1", letter("lunch"))
    write("Mail/inbox/,2", mbox(letter("binned")))
    write("Mail/spam/1", letter("offer"))
    write("Mail/spam/#2", letter("prize"))
    assert labelled(account="Mail") == ["ham:lunch", "spam:offer"]
