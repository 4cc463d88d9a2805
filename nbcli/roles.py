"""What a mail folder is for, going by the names that programs and providers give it."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

# A folder of "copies" is a view of mail that lies in other folders too.
Role = Literal["junk", "trash", "drafts", "sent", "copies"]

_NAMES: dict[Role, str] = {
    "junk": """junk, junk mail, junk email, junk e mail, junkmail, spam, spam mail, bulk, bulk mail,
        junk suspects, spam suspects, suspected spam, probably spam, quarantine,
        spamverdacht, unerwünscht, indésirables, courrier indésirable, pourriel, pourriels,
        correo no deseado, no deseado, correo basura, posta indesiderata, indesiderata,
        lixo eletrônico, lixo eletrónico, ongewenst, ongewenste e mail, ongewenste mail, skräppost,
        søppelpost, uønsket mail, uønsket post, uønsket e post, roskaposti, niechciane,
        wiadomości śmieci, nevyžádaná pošta, nevyžádaná, levélszemét, gereksiz, önemsiz,
        istenmeyen e posta, ανεπιθύμητα, спам, нежелательная почта, небажана пошта, 迷惑メール,
        垃圾邮件, 垃圾郵件, 垃圾箱, 스팸, 스팸함, 스팸메일함, 정크 메일""",
    "trash": """trash, bin, deleted, deleted items, deleted messages, wastebasket, expunged,
        papierkorb, gelöscht, gelöschte elemente, gelöschte objekte, corbeille, éléments supprimés,
        papelera, elementos eliminados, cestino, posta eliminata, lixeira, lixo, itens excluídos,
        itens eliminados, prullenbak, prullenmand, verwijderde items, papperskorg, papperskorgen,
        borttaget, papirkurv, slettet post, slettede elementer, roskakori, poistetut, kosz,
        elementy usunięte, koš, odstraněná pošta, kuka, törölt elemek, çöp kutusu, silinmiş öğeler,
        κάδος απορριμμάτων, корзина, удаленные, кошик, видалені, ゴミ箱, ごみ箱, 削除済みアイテム,
        已删除, 已删除邮件, 垃圾桶, 刪除的郵件, 휴지통, 지운 편지함""",
    "drafts": """drafts, draft, templates, outbox, unsent messages, queue, entwürfe, vorlagen,
        postausgang, brouillons, boîte d'envoi, borradores, bandeja de salida, bozze,
        posta in uscita, rascunhos, concepten, utkast, kladder, luonnokset, kopie robocze,
        wersje robocze, koncepty, piszkozatok, taslaklar, πρόχειρα, черновики, исходящие, чернетки,
        下書き, 草稿, 草稿箱, 임시보관함, 임시 보관함""",
    "sent": """sent, sent mail, sent items, sent messages, gesendet, gesendete elemente,
        gesendete objekte, envoyés, messages envoyés, éléments envoyés, enviados, enviadas,
        elementos enviados, itens enviados, e mails enviados, inviata, inviati, posta inviata,
        verzonden, verzonden items, verzonden berichten, skickat, skickade, sendt, sendt post,
        sendte elementer, lähetetyt, wysłane, elementy wysłane, odeslané, odeslaná pošta,
        elküldött elemek, elküldött levelek, gönderilmiş postalar, gönderilmiş öğeler, απεσταλμένα,
        отправленные, надіслані, 送信済み, 送信済みメール, 送信済みアイテム, 已发送, 已发送邮件,
        已发邮件, 寄件備份, 보낸편지함, 보낸 편지함""",
    "copies": """all mail, alle nachrichten, tous les messages, todos, todos os e mails,
        tutti i messaggi, alle e mail, alle berichten, wszystkie, вся почта, すべてのメール,
        所有邮件, 所有郵件, 전체보관함""",
}
_NOT_JUNK = {"ham", "notspam", "nonspam", "nospam", "notjunk", "falsepositive", "falsepositives"}
_MODIFIED_UTF7 = re.compile(r"&([A-Za-z0-9+,]*)-")  # RFC 3501, section 5.1.3
_PARENTS = {"", "inbox", "[gmail]", "[googlemail]"}
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(rf"(?:[ _.-](?:{_MONTHS})[a-z]*)?[ _.-]*(?:19|20)\d\d[\d_.-]*$")


@lru_cache
def role_of(name: str) -> Role | None:
    """In a path the top folder decides, or the one under INBOX or [Gmail].

    Dots part folders only in a Maildir++ name, which starts with a dot or with one of those.
    """
    steps = (
        step.split(".") if _key(step.partition(".")[0]) in _PARENTS else [step]
        for step in readable(name).split("/")
    )
    keys = [_key(part) for step in steps for part in step]
    role = _ROLES.get(next((key for key in keys if key not in _PARENTS), ""))
    return None if role == "junk" and _NOT_JUNK.intersection(keys) else role


def is_junk(name: str) -> bool:
    return role_of(name) == "junk"


def readable(name: str) -> str:
    """A folder's name without the encoding that IMAP gives it."""
    return _MODIFIED_UTF7.sub(_decoded, name)


def _decoded(run: re.Match[str]) -> str:
    return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace") if run[1] else "&"


def _key(name: str) -> str:
    """Case, accents, what parts the words and a date after them do not count."""
    plain = unicodedata.normalize("NFKD", name[:100].casefold())
    return re.sub(r"[\s_\u0300-\u036f-]", "", _DATE.sub("", plain) or plain)


_ROLES = {_key(name): role for role, names in _NAMES.items() for name in names.split(",")}


def is_filtered(name: str) -> bool:
    """Whether mail under this label makes its model a spam filter."""
    return name.strip().casefold() == "ham" or is_junk(name)
