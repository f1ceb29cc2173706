"""Reads a saved email as a mail program shows it, and takes out its attachments."""

import base64
import email.policy
import mimetypes
import re
from collections.abc import Iterator
from email.errors import CloseBoundaryNotFoundDefect
from email.headerregistry import HeaderRegistry, UnstructuredHeader
from email.message import EmailMessage
from typing import cast
from urllib.parse import unquote

from . import html, images, text, words
from .found import Found, Problem, Section
from .members import Member

_HEADERS = ("From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject")
_BODIES = ("text/plain", "text/html")
_SIGNATURE = re.compile(r"application/(x-)?(pkcs7|pgp)-signature|application/applefile")
_SEALED = re.compile(r"multipart/encrypted|application/(x-)?pkcs7-mime|smime\.p7m|message(_v\d)?\.rpmsg")
"""The name, or else the type, of a part that holds all of a mail in a form that needs a key or a certificate."""
_ONLY_SIGNED = bytes.fromhex("2a864886f70d010702")
"""The identifier of signed data in PKCS #7."""
_NEXT_IN_A_MAILBOX = re.compile(rb"^From \S+ +\w{3} \w{3} [ \d]\d .*\n", re.MULTILINE)

_REGISTRY = HeaderRegistry()
for _name in _HEADERS:  # They are shown as written. Parsing addresses drops comments, and fails on some real ones.
    _REGISTRY.map_to_type(_name, UnstructuredHeader)  # type: ignore[arg-type]
POLICY = email.policy.default.clone(header_factory=_REGISTRY, refold_source="none", utf8=True)


def read(data: bytes, found: Found) -> list[Member]:
    """Reads one mail and returns its attachments, or returns the mails of a mailbox."""
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if data.startswith(b"From ") and len(mails := _NEXT_IN_A_MAILBOX.split(data)[1:]) > 1:
        return [Member(f"mail {number}.eml", mail) for number, mail in enumerate(mails, 1)]
    return read_message(email.message_from_bytes(data, policy=POLICY), found)


def read_message(message: EmailMessage, found: Found) -> list[Member]:
    lines = (f"{name}: {' '.join(value.split())}" for name in _HEADERS for value in message.get_all(name, ()) if value)
    found.add(Section("\n\n".join(lines)))
    parts = list(_shown_parts(message))
    lacks_its_end = any(isinstance(defect, CloseBoundaryNotFoundDefect) for defect in message.defects)
    if lacks_its_end or "content-type:" in (message.epilogue or "").lower():
        found.gaps.append(words.MAIL_CUT_SHORT)
    pictures = {name: _data(part) for part in parts if _is_picture(part) for name in _addresses(part)}
    used: set[str] = set()
    for part in filter(_is_body, parts):
        if part.get_content_type() == "text/html":
            used |= html.read(_data(part), found, part.get_content_charset(""), pictures)
        else:
            found.add(Section(_plain_text(part, found)))
    attached = (part for part in parts if not _is_body(part) and not _is_decoration(part))
    unused = (part for part in attached if not _is_picture(part) or used.isdisjoint(_addresses(part)))
    return [Member(_name_of(part, number), _data(part)) for number, part in enumerate(unused, 1)]


def _shown_parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """Yields the bodies and attachments in order. Of several versions of a body, the last is the one that is shown."""
    kind = part.get_content_type()
    if _SEALED.fullmatch(part.get_filename() or kind):
        raise Problem(words.SIGNED_MAIL if _ONLY_SIGNED in _data(part)[:32] else words.ENCRYPTED_MAIL)
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        if not _SIGNATURE.fullmatch(kind):
            yield part
        return
    children = cast(list[EmailMessage], part.get_payload())
    if kind == "multipart/alternative":
        versions = [child for child in children if child.is_multipart() or _is_body(child)]
        filled = [child for child in versions if child.is_multipart() or _data(child).strip()]
        richest = sorted(filled, key=lambda child: child.get_content_type() != "text/plain")[-1:]
        # An invitation's time and place are only in its calendar.
        others = (child for child in children if child not in versions)
        children = richest + [each for each in others if each.get_filename() or "calendar" in each.get_content_type()]
    for child in children:
        yield from _shown_parts(child)


def _is_body(part: EmailMessage) -> bool:
    is_text = part.get_content_type() in _BODIES or part.get_content_maintype() == "multipart"
    return is_text and not part.is_attachment() and not part.get_filename()


def _is_picture(part: EmailMessage) -> bool:
    return part.get_content_maintype() == "image" or (bool(part["Content-ID"]) and bool(images.try_open(_data(part))))


def _is_decoration(part: EmailMessage) -> bool:
    """A small picture is a logo, unless someone attached it as a file."""
    if not _is_picture(part) or part.is_attachment():
        return False
    image = images.try_open(_data(part))
    return image is not None and images.is_decoration(*image.size)


def _addresses(part: EmailMessage) -> list[str]:
    """Returns the addresses by which a body can show this part."""
    id_, location = part.get("Content-ID", "").strip("<> "), part.get("Content-Location", "")
    return [unquote(address) for address in (id_ and f"cid:{id_}", location) if address]


def _plain_text(part: EmailMessage, found: Found) -> str:
    body = text.decode(_data(part), found, part.get_content_charset(""))
    if body.lstrip().startswith("-----BEGIN PGP MESSAGE-----"):
        raise Problem(words.ENCRYPTED_MAIL)
    if str(part.get_param("delsp")).lower() == "yes":  # A line may be wrapped in the middle of a word.
        body = re.sub(r"(?<!--) \r?\n", "", body)
    return body.lstrip("\r\n")


def _data(part: EmailMessage) -> bytes:
    if not part.is_multipart():
        return cast(bytes, part.get_payload(decode=True))
    inside = b"".join(each.as_bytes() for each in cast(list[EmailMessage], part.get_payload()))
    # The parser takes an attached mail as it stands, since the standard forbids encoding one. Some programs do.
    return base64.b64decode(inside) if part.get("Content-Transfer-Encoding", "").lower() == "base64" else inside


def _name_of(part: EmailMessage, number: int) -> str:
    name = part.get_filename() or f"attachment {number}"
    suffix = mimetypes.guess_extension(part.get_content_type()) or ""
    is_mail = part.get_content_type() == "message/rfc822"
    if is_mail or ("." not in name and suffix != ".bin"):
        return name.removesuffix(suffix) + suffix
    return name
