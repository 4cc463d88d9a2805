"""The names that programs and providers give to folders and keywords tell what those are for."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Literal

# A folder of "copies" is a view of mail that lies in other folders too.
Role = Literal["junk", "trash", "drafts", "sent", "copies"]

# Of two junk folders, the one that comes first here gets new spam.
_NAMES: dict[Role, str] = {
    "junk": """junk, junk mail, junk email, junk e mail, junkmail, spam, spam mail, spams, bulk,
        bulk mail, spamverdacht, unerwünscht, indésirables, indésirable, courrier indésirable,
        courriers indésirables, pourriel, pourriels, correo no deseado, no deseado, correo basura,
        correu brossa, correo non desexado, zabor posta, posta indesiderata, indesiderata,
        lixo eletrônico, lixo eletrónico, lixo electrónico, correio não solicitado, ongewenst,
        ongewenste e mail, ongewenste mail, ongewenste berichten, ongewenste reclame, skräppost,
        skräp, søppelpost, uønsket, uønsket mail, uønsket post, uønsket e post, uønsket e mail,
        ruslpóstur, roskaposti, roskapostit, rämpspost, rämps, nevēlamais e pasts, mēstules,
        šlamštas, brukalas, nepageidaujamas el. paštas, niechciane, wiadomości śmieci,
        nevyžádaná pošta, nevyžádaná, nevyžiadaná pošta, nevyžiadaná, neželena pošta,
        neželena e pošta, vsiljena pošta, neželjena pošta, neželjena e pošta, bezvrijedna e pošta,
        levélszemét, kéretlen, e mail nedorit, mesaje nedorite, nesolicitate, gereksiz,
        gereksiz e posta, önemsiz, önemsiz e posta, istenmeyen, istenmeyen e posta, ανεπιθύμητα,
        ανεπιθύμητη αλληλογραφία, спам, нежелательная почта, небажана пошта, нежелана поща,
        нежелана имейл, нежељена пошта, непожељне, דואר זבל, ספאם, البريد العشوائي,
        الرسائل غير المرغوب فيها, البريد الإلكتروني غير الهام, غير هام, هرزنامه, स्पैम, जंक ईमेल,
        จดหมายขยะ, อีเมลขยะ, สแปม, thư rác, email rác, email sampah, e mel remeh, 迷惑メール,
        迷惑メールフォルダ, スパム, 垃圾邮件, 垃圾郵件, 垃圾信件, 垃圾箱, 스팸, 스팸함, 스팸메일함,
        스팸편지함, 정크 메일, junk suspects, spam suspects, suspected spam, probably spam,
        mesej spam, pesan spam, spamas, nevēlamās, непожелана пошта, 垃圾邮件箱, 迷惑メールボックス,
        spambox, spam folder, junk folder, caught spam, quarantine""",
    "trash": """trash, bin, deleted, deleted items, deleted messages, wastebasket, expunged,
        papierkorb, gelöscht, gelöschte elemente, gelöschte objekte, corbeille, éléments supprimés,
        papelera, elementos eliminados, cestino, posta eliminata, lixeira, lixo, itens excluídos,
        itens eliminados, prullenbak, prullenmand, verwijderde items, papperskorg, papperskorgen,
        borttaget, papirkurv, slettet post, slettede elementer, roskakori, poistetut, kosz,
        elementy usunięte, koš, odstraněná pošta, kuka, törölt elemek, çöp kutusu, silinmiş öğeler,
        κάδος απορριμμάτων, корзина, удаленные, кошик, видалені, ゴミ箱, ごみ箱, 削除済みアイテム,
        odstránené položky, kôš, coș de gunoi, elemente șterse, smeće, smeti, prügikast,
        кошче, אשפה, פריטים שנמחקו, المهملات, العناصر المحذوفة, ถังขยะ, thùng rác,
        已删除, 已删除邮件, 垃圾桶, 刪除的郵件, 휴지통, 지운 편지함""",
    "drafts": """drafts, draft, templates, outbox, unsent messages, queue, entwürfe, vorlagen,
        postausgang, brouillons, boîte d'envoi, borradores, bandeja de salida, bozze,
        posta in uscita, rascunhos, concepten, utkast, kladder, luonnokset, kopie robocze,
        wersje robocze, koncepty, piszkozatok, taslaklar, πρόχειρα, черновики, исходящие, чернетки,
        ciorne, osnutki, skice, mustandid, чернови, טיוטות, المسودات, ฉบับร่าง, thư nháp,
        下書き, 草稿, 草稿箱, 임시보관함, 임시 보관함""",
    "sent": """sent, sent mail, sent items, sent messages, gesendet, gesendete elemente,
        gesendete objekte, envoyés, messages envoyés, éléments envoyés, enviados, enviadas,
        elementos enviados, itens enviados, e mails enviados, inviata, inviati, posta inviata,
        verzonden, verzonden items, verzonden berichten, skickat, skickade, sendt, sendt post,
        sendte elementer, lähetetyt, wysłane, elementy wysłane, odeslané, odeslaná pošta,
        elküldött elemek, elküldött levelek, gönderilmiş postalar, gönderilmiş öğeler, απεσταλμένα,
        odoslané, odoslaná pošta, trimise, mesaje trimise, poslano, poslana pošta, saadetud,
        изпратени, דואר יוצא, פריטים שנשלחו, البريد المرسل, العناصر المرسلة, ส่งแล้ว, đã gửi,
        thư đã gửi, terkirim, envoyé, enviado, verzonden e mail, gönderildi,
        отправленные, надіслані, 送信済み, 送信済みメール, 送信済みアイテム, 已发送, 已发送邮件,
        已发邮件, 寄件備份, 보낸편지함, 보낸 편지함""",
    "copies": """all mail, alle nachrichten, tous les messages, todos, todos os e mails,
        tutti i messaggi, alle e mail, alle berichten, wszystkie, вся почта, すべてのメール,
        所有邮件, 所有郵件, 전체보관함""",
}
_ARCHIVE_NAMES = """archive, archives, archived, archiv, archivo, archivio, archief, arquivo, arkiv,
    arkisto, archiwum, arşiv, архив, архів, アーカイブ, 存档, 归档, archived mail, local folders,
    old, old mail, saved, backup, bak, copy, alt, ancien, anciens, antiguo, oud"""
_NOT_JUNK = {"ham", "notspam", "nonspam", "nospam", "notjunk", "falsepositive", "falsepositives"}
_GMAIL = {"[gmail]", "[googlemail]"}
_PARENTS = {"", "inbox", *_GMAIL}
_MODIFIED_UTF7 = r"&([A-Za-z0-9+,]*)-"  # RFC 3501, section 5.1.3
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# A date, or the number that a mail program adds to a name that it has used before.
_ENDING = rf"(?:[ _.-](?:{_MONTHS})[a-z]*)?[ _.-]*(?:19|20)\d\d[\d_.-]*$|-\d\d?$| ?\(\d\d?\)$"
_UNCOUNTED = dict.fromkeys([*b" \t\r\n_-", *range(0x300, 0x370)])  # what parts words, and accents

# Thunderbird sets NonJunk on whatever its own filter lets through, so that is nobody's word.
KEYWORD_LABELS = {"$junk": "spam", "junk": "spam", "$notjunk": "ham", "notjunk": "ham"}


@lru_cache
def role_of(name: str) -> Role | None:
    """Return the role of the top folder in a path, passing over INBOX, [Gmail] and archives."""
    steps, in_archive = _steps(name), False
    keys = list(map(_key, steps))
    for step, key in zip(steps, keys, strict=True):
        in_archive = in_archive or key in _archives()
        if not (key in _PARENTS or key in _archives() or (in_archive and key.isdigit())):
            # Gmail's other folders, such as Starred and Important, are views.
            other: Role | None = "copies" if _GMAIL.intersection(keys) else None
            role = _roles().get(_key(_before_archiving(step)), other)
            return None if role == "junk" and _NOT_JUNK.intersection(keys) else role
    return None


def is_junk(name: str) -> bool:
    return role_of(name) == "junk"


def is_filtered(name: str) -> bool:
    """Tell whether mail under this label makes its model a spam filter."""
    return name.strip().casefold() == "ham" or is_junk(name)


def usual_junk_folder(names: Iterable[str]) -> str | None:
    """Choose the folder for new spam. An archived, dated or inner junk folder will not do."""
    ranked = []
    for name in names:
        steps = [step for step in _steps(name) if _key(step) not in _PARENTS]
        if len(steps) == 1 and _roles().get(key := _plain(steps[0])) == "junk":
            ranked.append((list(_roles()).index(key), len(name), name))
    return min(ranked)[2] if ranked else None


def marked_as(keywords: Iterable[str]) -> str:
    """Return the label that a mail's keywords give it. As in RFC 9051, opposites cancel."""
    labels = {KEYWORD_LABELS.get(keyword.lower(), "") for keyword in keywords} - {""}
    return labels.pop() if len(labels) == 1 else ""


def readable(name: str) -> str:
    """Return a folder's name without the encoding that IMAP gives it."""
    return re.sub(_MODIFIED_UTF7, _decoded, name) if "&" in name else name


def _decoded(run: re.Match[str]) -> str:
    return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace") if run[1] else "&"


def _steps(path: str) -> list[str]:
    """Split a path. Dots part folders only in a Maildir++ name, such as .Junk or INBOX.Junk."""
    steps = []
    for step in readable(path).split("/"):
        first = _key(step.partition(".")[0])
        steps += step.split(".") if first in _PARENTS or first in _archives() else [step]
    return steps


def _before_archiving(name: str) -> str:
    """Return the name that a folder had before it became "Old Junk" or "Sent.bak"."""
    words = name.replace("_", " ").replace("-", " ").replace(".", " ").split()
    kept = [word for word in words if _key(word) not in _archives()]
    return name if kept == words else " ".join(kept)


def _key(name: str) -> str:
    """Return a name in its plain form, and without a date or number at its end."""
    name = name[:100].casefold()
    return _plain(name if name[-1:].isalpha() else re.sub(_ENDING, "", name) or name)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKD", text.casefold()).translate(_UNCOUNTED)


@cache
def _roles() -> dict[str, Role]:
    return {key: role for role, names in _NAMES.items() for key in _plain(names).split(",")}


@cache
def _archives() -> set[str]:
    return set(_plain(_ARCHIVE_NAMES).split(","))
