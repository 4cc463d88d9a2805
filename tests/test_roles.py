import pytest

from nbcli.roles import is_junk, marked_as, role_of, usual_junk_folder


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("junk", ["Junk", ".Junk", "SPAM", "INBOX.Junk E-mail", "[Gmail]/Spam", "Junk/2024"]),
        ("junk", ["Courrier ind&AOk-sirable", "&BCEEPwQwBDw-", "Inde\u0301sirables", "迷惑メール"]),
        (
            "trash",
            ["Gel&APY-schte Elemente", "Trash/Junk", "&BBoEPgRABDcEOAQ9BDA-"],
        ),
        ("junk", [".Spam-2025", "Junk2025", ".Junk Suspects", "Quarantine", ".INBOX.spam.old"]),
        (None, [".Clients.Bulk", "Lists/spam", ".Projects.bin", "bin.smith", "2025/Bulk"]),
        ("sent", [".Sent-2025", "sent-mail-jan-2026", "Sent.2025-01", "[Google Mail].Sent"]),
        ("sent", ["sent-mail", "[Gmail].Sent Mail"]),
        ("junk", ["Archive/Junk", ".Archive.Junk", "Archives/2024/Spam", "INBOX.Archiv.Junk"]),
        ("sent", ["Archive/Sent", "Archive.2024.05.Sent", "Archive-2024/Sent Items", "Sent-1"]),
        (None, ["Archive/2024", "Archive/Lists/spam", "Archive/Junk/Not spam", "Archive/INBOX"]),
        ("junk", ["Junk-1", "Spam-12", "[Gmail]-1/Spam", "INBOX-1/Junk"]),
        ("trash", ["Trash-1", "Archive/Trash", "Kôš", "Thùng rác"]),
        ("junk", ["Nevyžiadaná pošta", "Thư rác", "Th&AbA- r&AOE-c", "דואר זבל", "Rämpspost"]),
        ("junk", ["Old Junk", "Junk-old", "Junk.bak", "Junk (1)", "Spam archive 2024"]),
        ("junk", ["Archived Mail/Junk", "Local Folders/Junk", "Spam_alt", "Caught spam"]),
        ("sent", ["Old Sent Items", "Sent Archive", "Sent (2)"]),
        (None, ["Old friends", "Spam reports", "Old not spam", "spam_2", "Old copy"]),
        ("drafts", ["Entw&APw-rfe", "Unsent Messages"]),
        ("copies", ["[Gmail]/All Mail", "[Gmail]/Starred", "[Google Mail]/Wichtig"]),
        (None, ["INBOX", "ham", "not spam", "Junkyard", "R&-D", "R&D-team", "", "Archive"]),
    ],
)
def test_roles(role, names):
    assert [role_of(name) for name in names] == [role] * len(names)
    assert all(is_junk(name) == (role == "junk") for name in names)


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["Quarantine", "Spam", "Junk", "Junk/Old"], "Junk"),
        (["INBOX", "[Gmail]/Spam"], "[Gmail]/Spam"),
        (["Old Junk", "Junk (1)", "Spam-1"], None),
        (["Archive/Junk", "Junk-2024", "Junk/Not spam", "Lists/spam", "Trash"], None),
    ],
)
def test_the_folder_for_new_spam(names, chosen):
    assert usual_junk_folder(names) == chosen


@pytest.mark.parametrize(
    ("keywords", "label"),
    [
        ("$Junk $Phishing", "spam"),
        ("Junk", "spam"),
        ("$notjunk NotJunk", "ham"),
        ("$Junk $NotJunk", ""),
        ("NonJunk $Forwarded", ""),
    ],
)
def test_keywords(keywords, label):
    assert marked_as(keywords.split()) == label
