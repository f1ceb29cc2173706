"""Reads Slack's messages, and turns them into the items in a thread's inbox.

"Wire text" is Slack's own form: `&`, `<` and `>` are entities, and whatever stands between real angle
brackets is a mention or a link. All text here is wire text, until `readable` turns it into what a person sees.
"""

import re
from collections.abc import Iterator, Mapping

from bot.slack.api import Identity, Json, is_direct
from bot.store.incoming import Attachment, Incoming, Quote

_USER = re.compile(r"<@([A-Z0-9_]+)(?:\|[^<>]*)?>")
_LEADING_USER = re.compile(rf"(?:[\s*_~`\u200b\u2060\ufeff])*+{_USER.pattern}")
_MARKUP = re.compile(r"<([^<>]+)>|&(amp|lt|gt);")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">"}
# After one of these words a mention is part of the sentence: "what do you think of @roundtable?"
_SPOKEN_OF = re.compile(
    r"\b(about|and|ask|asked|by|did|does|for|from|if|is|of|or|than|that|to|use|what|with) +$", re.IGNORECASE
)
_QUOTED_KEYS = ("is_share", "from_url", "original_url", "is_app_unfurl", "is_msg_unfurl", "app_unfurl_url")
_REFERENCES = {
    "user": ("user_id", "<@{}>"),
    "channel": ("channel_id", "<#{}>"),
    "usergroup": ("usergroup_id", "<!subteam^{}>"),
    "broadcast": ("range", "<!{}>"),
    "emoji": ("name", ":{}:"),
}
_WORDS_IN = ("title", "subtitle", "caption", "text", "body", "description", "fields")
_NOT_CHILDREN = (*_WORDS_IN, "rows", "actions", "accessory")
_CONTROLS = re.compile(r"actions|input|overflow|checkboxes|.*(?:button|buttons|select|picker|_input)")
_MAX_DEPTH = 12
CANVAS = "application/vnd.slack-docs"
EMAIL = "application/vnd.slack-email"
"""Our own type for an email that was sent to a channel. Slack calls it "text/html", which is only its body."""


def mentioned_users(text: str) -> list[str]:
    """The ids of the users that `text` mentions, in order, each once."""
    return list(dict.fromkeys(_USER.findall(text)))


def leading_mention(text: str) -> str | None:
    """The id of the user whose mention opens `text`, space and formatting aside."""
    match = _LEADING_USER.match(text)
    return match[1] if match else None


def without_mention(text: str, user_id: str) -> str:
    """Removes the mentions that address this user. One that speaks of them, as in "ask @roundtable", stays."""
    mention = rf"<@{re.escape(user_id)}(?:\|[^<>]*)?>"
    address = rf"(?:(?P<mark>[*_~`]{{1,3}}){mention}[,:]?(?P=mark)|{mention})(?!['’]s\b)"
    # A colon that opens an emoji is not punctuation.
    punctuation = r"(?: *(?:[,，：、]|:(?![\w+-]+:)|[-–—](?= )))?[ \t\u00a0]*"
    kept: list[str] = []
    position = 0
    for match in re.finditer(address + punctuation, text):
        before = text[position : match.start()]
        if _SPOKEN_OF.search(before[-20:]):
            continue
        position = match.end()
        if text[position : position + 1] in "\n.?!":
            before = before.rstrip(" ,")
        elif before[-1:].isalnum() or before.endswith((",", ".")):
            before += " "
        kept.append(before)
    return "".join([*kept, text[position:]]).strip()


def readable(text: str, names: Mapping[str, str]) -> str:
    """Returns wire text as a person sees it. `names` maps the ids of users, channels and groups to their names."""

    def replace(match: re.Match[str]) -> str:
        if match[2]:
            return _ENTITIES[match[2]]
        target, _, label = _unescape(match[1]).partition("|")
        return _shown(target, label, names) or _unescape(match[0])

    return _MARKUP.sub(replace, text)


def _shown(target: str, label: str, names: Mapping[str, str]) -> str | None:
    sign, name = target[:1], target[1:]
    if sign in ("@", "#"):
        return sign + (names.get(name) or label.removeprefix(sign) or name)
    if sign == "!":
        kind, _, argument = name.partition("^")
        if kind == "subteam":
            return "@" + (label.removeprefix("@") or names.get(argument) or argument)
        if kind in ("here", "channel", "everyone", "group"):
            return "@" + kind
        return label or argument.partition("^")[0] or None
    if not re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*:\S", target):
        return None
    address = re.sub(r"^(mailto|tel):", "", target)
    # Slack turns a typed "example.com" into a link labelled with what was typed.
    if label == address.partition("://")[2] and "/" in label.rstrip("/"):
        return address
    if label in (address, address.partition("://")[2]):
        return label or address
    return f"{label} ({address})" if label else address


def _unescape(text: str) -> str:
    return re.sub(r"&(amp|lt|gt);", lambda match: _ENTITIES[match[1]], text)


def escape(text: str) -> str:
    """Turns plain text into wire text."""
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def message_text(message: Json) -> str:
    """Returns the wire text of a message, its blocks and its attachments, but not of what it `quotes`."""
    text = _string(message, "text")
    blocks = _children(message, "blocks")
    if text and not message.get("bot_id") and any(block.get("type") == "rich_text" for block in blocks):
        # What a person types comes twice, as text and as rich text, and the text has kept its formatting.
        parts = [text, *(_block(block) for block in blocks if block.get("type") != "rich_text")]
    else:
        parts = _with_fallback(text, [_block(block) for block in blocks])
    parts += [_attachment(each) for each in _children(message, "attachments") if not _is_quoted(each)]
    return "\n".join(dict.fromkeys(part for part in parts if part.strip()))


def _is_quoted(attachment: Json) -> bool:
    return any(attachment.get(key) for key in _QUOTED_KEYS)


def quotes(message: Json) -> Iterator[Quote]:
    """Yields each forwarded message, and each preview that is more than an address."""
    for quoted in filter(_is_quoted, _children(message, "attachments")):
        address = _string(quoted, "original_url") or _string(quoted, "from_url") or _string(quoted, "app_unfurl_url")
        author = _string(quoted, "author_name") or _string(quoted, "author_subname")
        sender = f" from {author}" if author else ""
        if quoted.get("is_share"):
            name = f"forwarded message{sender}"
        elif quoted.get("is_msg_unfurl"):
            name = f"preview of a message{sender}"
        else:
            name = f"preview of {address or 'a link'}"
        if (text := _attachment(quoted)).strip("<> ") not in ("", address):
            yield Quote(name=_storable(name), text=_storable(text), address=_storable(address))


def _with_fallback(text: str, parts: list[str]) -> list[str]:
    """Adds `text` to the blocks' `parts` only if it says something more. Beside blocks, it is for notifications."""
    if not parts:
        return [text]
    said, fallback = _gist("".join(parts)), _gist(text)
    if not said:
        return [text] if text else parts
    if fallback in said and set(mentioned_users(text)) <= set(mentioned_users("".join(parts))):
        return parts
    return [text, *(part for part in parts if _gist(part) not in fallback)]


def _gist(text: str) -> str:
    return re.sub(r"[\W_]+", "", readable(text, {})).casefold()


def _attachment(attachment: Json) -> str:
    title, link = _string(attachment, "title"), _string(attachment, "title_link")
    fields = [
        ": ".join(filter(None, [_string(field, "title"), _string(field, "value")]))
        for field in _children(attachment, "fields")
    ]
    blocks = [_block(block) for block in _children(attachment, "blocks")]
    # Beside a message's blocks, its `text` may be cut short, or lack its tables.
    messages = [each for parent in _children(attachment, "message_blocks") for each in _children(parent, "message")]
    said = [_block(block) for each in messages for block in _children(each, "blocks")]
    heading = f"{title} (<{link}>)" if title and link else title
    text = _with_fallback(_string(attachment, "text"), said)
    body = _lines([heading, *text, *fields, *blocks]) or _string(attachment, "fallback")
    before = [_string(attachment, "pretext"), _string(attachment, "author_name")]
    return _lines(list(dict.fromkeys([*before, body, _string(attachment, "footer")])))


def _block(block: Json, depth: int = 0) -> str:
    """The wire text of a block, or of an element in one. Controls, such as buttons, have none."""
    if depth > _MAX_DEPTH:
        return ""

    def inside(*keys: str) -> list[str]:
        return [_block(child, depth + 1) for key in keys for child in _children(block, key)]

    match _string(block, "type"):
        case "context":
            return " ".join(filter(None, inside("elements")))
        case "rich_text":
            return _lines([part.rstrip("\n") for part in inside("elements")])
        case "rich_text_section":
            return "".join(inside("elements"))
        case "rich_text_list":
            ordered = block.get("style") == "ordered"
            items = enumerate(inside("elements"), 1)
            return _lines([f"{number}. {item}" if ordered else f"• {item}" for number, item in items])
        case "rich_text_quote":
            return _lines([f"&gt; {line}" for line in "".join(inside("elements")).splitlines()])
        case "rich_text_preformatted":
            return f"```\n{''.join(inside('elements'))}\n```"
        case kind if _CONTROLS.fullmatch(kind):
            return ""
    if (leaf := _leaf(block)) is not None:
        return leaf
    # Slack keeps adding kinds of block, so any other gives its words, its table and its children.
    own = [part for key in _WORDS_IN for part in (_as_wire(_string(block, key)), *inside(key))]
    return _lines(
        [*own, *_table(block.get("rows"), depth), *inside(*(key for key in block if key not in _NOT_CHILDREN))]
    )


def _table(rows: object, depth: int) -> list[str]:
    """Writes a table's rows. An empty cell keeps its column, and no cell's text can pass for a new column or row."""

    def cell(given: object) -> str:
        text = _block(given, depth + 1) if isinstance(given, Mapping) else _as_wire(_string({"text": given}, "text"))
        return re.sub(r"(<[^<>]*>)|\|", lambda match: match[1] or "\\|", " ".join(text.split()))

    listed = rows if isinstance(rows, list) else []
    return [f"| {' | '.join(map(cell, row))} |" for row in listed if isinstance(row, list)]


def _as_wire(text: str) -> str:
    """Escapes text exactly once. Slack stores plain text with entities, but an app's own payload may have none."""
    return escape(_unescape(text))


def _leaf(element: Json) -> str | None:
    text = _string(element, "text")
    match _string(element, "type"):
        case "mrkdwn" | "markdown":
            return text
        case "plain_text":
            return _as_wire(text)
        case "text" | "raw_text" | "raw_number":
            return escape(text or _string(element, "value"))
        case "image" if "title" in element or "block_id" in element:
            return _as_wire(f"[An image that was not looked at: {_string(element, 'alt_text')}]")
        case "link" if url := escape(_string(element, "url")):
            return f"<{url}|{escape(text)}>" if text else f"<{url}>"
        case "date":
            return escape(_string(element, "fallback"))
        case kind if kind in _REFERENCES:
            key, template = _REFERENCES[kind]
            value = escape(_string(element, key))
            return template.format(value) if value else ""
    return None


def _string(parent: Json, key: str) -> str:
    value = parent.get(key)
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        return str(value)
    return ""


def _children(parent: Json, key: str) -> list[Json]:
    value = parent.get(key)
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, Mapping)]


def _lines(parts: list[str]) -> str:
    return "\n".join(part for part in parts if part.strip())


def from_message(message: Json, channel: str, me: Identity, *, workflow: str = "") -> Incoming:
    """Builds the inbox item for a message. `workflow` is the name of the workflow that wrote it, if one did."""
    return Incoming(
        kind="message",
        id=message["ts"],
        sent=float(message["ts"]),
        user=message.get("bot_id" if workflow else "user") or "",
        workflow=workflow,
        text=without_mention(_storable(message_text(message)), me.user),
        mentioned=is_direct(channel) or mentions(message, me),
        files=attachments(message),
        quotes=tuple(quotes(message)),
    )


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def is_ours(message: Json, me: Identity) -> bool:
    return bool(message.get("user") == me.user or message.get("bot_id") == me.bot)


def mentions(message: Json, me: Identity) -> bool:
    """Whether the message mentions the bot. Only an app's attachments count: a person's are forwarded words."""
    own = message.get("attachments") if message.get("bot_id") else None
    return me.user in mentioned_users(f"{message.get('text')}\n{message_text({**message, 'attachments': own})}")


def typed(incoming: Incoming) -> str:
    """Returns a message's text without looking up any names, which is enough to recognise a command."""
    return readable(incoming.text, {}) if incoming.kind == "message" else ""


def attachments(message: Json) -> tuple[Attachment, ...]:
    """Returns a message's own files, and those of the messages that it quotes."""
    files = (file for parent in (message, *_children(message, "attachments")) for file in _children(parent, "files"))
    return tuple(as_attachment(file) for file in files if file.get("mode") != "tombstone")


def as_attachment(file: Json) -> Attachment:
    is_canvas = file.get("filetype") in ("quip", "canvas") or file.get("mimetype") == CANVAS
    name = (is_canvas and file.get("title")) or file.get("name") or file.get("title") or "a file"
    name = " ".join(str(name).split())
    mimetype = CANVAS if is_canvas else file.get("mimetype") or ""
    if file.get("filetype") == "email" and mimetype in ("text/html", ""):  # An uploaded `.eml` may be an "email" too.
        mimetype = EMAIL
    start, has_more = transcribed(file)
    return Attachment(
        id=str(file.get("id")),
        name=name if len(name) <= 100 else f"{name[:88]}…{name[-10:]}",
        mimetype=mimetype,
        size=file.get("size") or 0,
        url=file.get("url_private_download") or file.get("url_private") or "",
        transcript="" if has_more else start,
    )


def transcribed(file: Json) -> tuple[str, bool]:
    """Returns the start of a clip's transcript, and whether there is more."""
    preview = (file.get("transcription") or {}).get("preview") or {}
    return str(preview.get("content") or ""), bool(preview.get("has_more"))
