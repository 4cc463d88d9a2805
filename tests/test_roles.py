import pytest

from nbcli.roles import is_junk, role_of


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
        ("drafts", ["Entw&APw-rfe", "Unsent Messages"]),
        ("copies", ["[Gmail]/All Mail"]),
        (None, ["INBOX", "ham", "not spam", "Junkyard", "R&-D", "R&D-team", "", "Archive"]),
    ],
)
def test_roles(role, names):
    assert [role_of(name) for name in names] == [role] * len(names)
    assert all(is_junk(name) == (role == "junk") for name in names)
