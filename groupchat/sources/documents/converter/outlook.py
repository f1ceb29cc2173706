"""Turns an Outlook `.msg` file into a standard mail, for `mail` to read."""

import email
import io
import re
from email.message import EmailMessage, MIMEPart
from email.utils import format_datetime
from typing import NamedTuple

import compressed_rtf
from olefile import OleFileIO
from oxmsg import Message
from oxmsg.attachment import Attachment
from oxmsg.domain import constants as ids
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from . import mail
from .found import Found
from .members import Member

_RECIPIENTS = {1: "To", 2: "Cc", 3: "Bcc"}
_ATTACHED_MAIL, _BY_EMBEDDING = "__substg1.0_3701000D", 5
_RTF_TOKEN = re.compile(r"\\u(-?\d+) ?(?:\\'..|[^\\{}])?|((?:\\'..)+)|\\([a-z]+)(-?\d+)? ?|\\(.)|([{}])|([^\\{}\r\n]+)")
_RTF_SIGNS = dict(zip(("par", "line", "tab", "~", "_", "\\", "{", "}"), "\n\n\t\xa0-\\{}", strict=True))
_RTF_SIGNS |= dict(
    zip(("lquote", "rquote", "ldblquote", "rdblquote", "bullet", "endash", "emdash"), "‘’“”•–—", strict=True)
)
_CODE_PAGES = {128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256}
_CODE_PAGES |= {0: 1252, 186: 1257, 204: 1251, 222: 874, 238: 1250}
"""The code page for each character set that an RTF font can have."""


def read(data: bytes, found: Found) -> list[Member]:
    with OleFileIO(io.BytesIO(data)) as file:
        root = Storage.from_ole(file)
    return mail.read_message(_as_mail(root), found)


def _as_mail(storage: Storage) -> EmailMessage:
    saved, message = Message(storage), EmailMessage(mail.POLICY)
    if storage.path:  # An attached mail has a shorter header, which oxmsg does not know of.
        vars(saved)["_properties"] = Properties(storage, properties_header_offset=24)
    for name, value in _headers(saved):
        message.set_raw(name, " ".join(value.replace("\0", "").split()))
    message.make_mixed()
    if "SMIME.MultipartSigned" in saved.message_class:  # Its one attachment is all of it, in the standard form.
        message.attach(email.message_from_bytes(saved.attachments[0].file_bytes or b"", policy=mail.POLICY))
    else:
        message.set_payload([_body(saved), *map(_attachment, storage.iter_attachment_storages())])
    return message


def _headers(saved: Message) -> list[tuple[str, str]]:
    """Within a company, an address is a path in Exchange's directory, and the real one is kept apart."""
    value = saved.properties.str_prop_value
    sender, address = saved.sender or "", value(ids.PID_SENDER_SMTP_ADDRESS)
    if address and "@" not in sender:
        sender = f"{value(ids.PID_SENDER_NAME) or ''} <{address}>"
    headers = [("From", sender), ("Subject", saved.subject)]
    if saved.sent_date:
        headers.append(("Date", format_datetime(saved.sent_date)))
    for kind, name in _RECIPIENTS.items():
        people = [each for each in saved.recipients if each.properties.int_prop_value(ids.PID_RECIPIENT_TYPE) == kind]
        headers.append((name, ", ".join(f"{each.name} <{each.email_address}>" for each in people)))
    return headers


def _body(saved: Message) -> MIMEPart:
    part, properties = MIMEPart(mail.POLICY), saved.properties
    packed = properties.binary_prop_value(ids.PID_RTF_COMPRESSED)
    if page := properties.binary_prop_value(ids.PID_HTML):
        part.set_content(page, "text", "html", params={"charset": properties.body_encoding})
    elif written := saved.html_body:
        part.set_content(written, "html")
    elif b"\\fromhtml" in (rtf := compressed_rtf.decompress(packed) if packed else b"")[:200]:
        part.set_content(_html_in(rtf.decode("latin-1")), "html")
    elif rtf and b"\\fromtext" not in rtf[:200]:
        part.set_content(rtf.rstrip(b"\0"), "application", "rtf", filename="body.rtf")
    else:
        part.set_content(saved.body or "")
    return part


def _attachment(storage: Storage) -> MIMEPart:
    part, saved = MIMEPart(mail.POLICY), Attachment(storage)

    def value(id_: int) -> str:
        return " ".join((saved.properties.str_prop_value(id_) or "").replace("\0", "").split())

    name = value(ids.PID_ATTACH_LONG_FILENAME) or value(ids.PID_ATTACH_FILENAME) or value(ids.PID_DISPLAY_NAME)
    inner = next((each for each in storage.storages if each.name == _ATTACHED_MAIL), None)
    if inner and saved.properties.int_prop_value(ids.PID_ATTACH_METHOD) == _BY_EMBEDDING:
        part.set_content(_as_mail(inner), filename=name or None)
    else:
        part.set_content(saved.file_bytes or b"", "application", "octet-stream", filename=name or "attachment")
        if content_id := value(ids.PID_ATTACH_CONTENT_ID):
            part.set_raw("Content-ID", content_id)
    return part


class _Group(NamedTuple):
    """The state within one pair of braces in RTF."""

    is_skipped: bool = False
    is_only_rtf: bool = False
    font: str = ""


def _html_in(rtf: str) -> str:
    """Recovers the HTML that Outlook stores wrapped in RTF, as Microsoft's [MS-OXRTFEX] describes."""
    default = (re.findall(r"\\ansicpg(\d+)", rtf[:200]) or ["1252"])[0]
    fonts = {font: _CODE_PAGES.get(int(set_)) for font, set_ in re.findall(r"\\f(\d+)\\f[a-z]+\\fcharset(\d+)", rtf)}
    groups, pieces = [_Group()], []
    for unit, escaped, word, number, sign, brace, plain in map(re.Match.groups, _RTF_TOKEN.finditer(rtf)):
        group = groups[-1]
        if brace:
            groups = [*groups, group] if brace == "{" else groups[:-1] or groups
        elif sign == "*" or word in ("fonttbl", "colortbl"):
            groups[-1] = group._replace(is_skipped=True)
        elif word == "htmltag":
            groups[-1] = _Group()
        elif word == "htmlrtf":
            groups[-1] = group._replace(is_only_rtf=number != "0")
        elif word == "f":
            groups[-1] = group._replace(font=number)
        elif group.is_skipped or group.is_only_rtf:
            continue
        elif escaped:
            pieces.append(
                bytes.fromhex(escaped.replace("\\'", "")).decode(f"cp{fonts.get(group.font) or default}", "replace")
            )
        elif unit:
            pieces.append(chr(int(unit) % 2**16))
        else:
            pieces.append(plain or _RTF_SIGNS.get(word or sign, ""))
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
