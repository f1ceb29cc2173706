"""Mails, Outlook files and zips for the tests."""

import io
import struct
import zipfile
from email.message import EmailMessage
from itertools import count

_END, _NONE = 0xFFFFFFFE, 0xFFFFFFFF


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def message(body="Hello.", attachments=None, **how):
    """An attachment is its bytes, or another message. `how` is as for `set_content`."""
    made = EmailMessage()
    made["From"], made["To"], made["Subject"] = "Zoë Ray <zoe@paylo.example>", "ann@us.example", "Größe"
    made.set_content(body, **how)
    for name, content in (attachments or {}).items():
        kind = ("application", "octet-stream") if isinstance(content, bytes) else ()
        made.add_attachment(content, *kind, filename=name or None)
    return made


def mail(body="Hello.", attachments=None, **how):
    return message(body, attachments, **how).as_bytes()


def outlook_folder(properties, *, header=8, recipients=(), attachments=(), attached_mail=None):
    """A mail, a recipient or an attachment in a `.msg` file, from its properties by their ids."""
    table, folder = bytes(header), {}
    for id_, value in properties.items():
        if isinstance(value, int):
            table += struct.pack("<HHIQ", 0x0003, id_, 0, value)
        else:
            kind, value = (0x0102, value) if isinstance(value, bytes) else (0x001F, value.encode("utf-16-le"))
            table += struct.pack("<HHIQ", kind, id_, 0, len(value))
            folder[f"__substg1.0_{id_:04X}{kind:04X}"] = value
    folder |= {f"__recip_version1.0_#{number:08X}": each for number, each in enumerate(recipients)}
    folder |= {f"__attach_version1.0_#{number:08X}": each for number, each in enumerate(attachments)}
    if attached_mail:
        folder["__substg1.0_3701000D"] = attached_mail
    return folder | {"__properties_version1.0": table}


def compound_file(root):
    """Writes folders of small streams in Microsoft's compound file format, with sectors of 4,096 bytes."""
    entries, small, small_chain, ids = {}, bytearray(), [], count(1)

    def add(id_, name, content, sibling):
        child, start, size = _NONE, _END, 0
        if isinstance(content, dict):
            for inner in content.items():
                add(latest := next(ids), *inner, child)
                child = latest
        elif size := len(content):
            assert size < 4096
            start, blocks = len(small_chain), -(-size // 64)
            small_chain.extend([*range(start + 1, start + blocks), _END])
            small.extend(content.ljust(blocks * 64, b"\0"))
        kind = 1 if isinstance(content, dict) else 2
        if id_ == 0:
            kind, start, size = 5, 6, len(small)
        name = name.encode("utf-16-le")
        entries[id_] = struct.pack("<64sHBBIII36xIQ", name, len(name) + 2, kind, 1, sibling, _NONE, child, start, size)

    def table(numbers):
        return struct.pack(f"<{len(numbers)}I", *numbers).ljust(4096, b"\xff")

    add(0, "Root Entry", root, _NONE)
    sectors = -(-len(small) // 4096)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H6x", 62, 4, 0xFFFE, 12, 6)
    header += struct.pack("<10I", 4, 1, 2, 0, 4096, 1, 1, _END, 0, 0)
    return (
        header.ljust(512, b"\xff").ljust(4096, b"\0")
        + table([0xFFFFFFFD, _END, 3, 4, 5, _END, *range(7, 6 + sectors), _END])
        + table(small_chain)
        + b"".join(entry for _, entry in sorted(entries.items())).ljust(4 * 4096, b"\0")
        + small.ljust(sectors * 4096, b"\0")
    )
