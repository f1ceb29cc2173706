"""The sizes and shapes that Slack accepts in a message."""

import json
import re
from collections import Counter
from itertools import chain
from typing import Any, TypeGuard

from bot.playground.fake_slack.markup import markdown_parser
from bot.playground.fake_slack.workspace import Json, Refusal

MAX_TEXT = 4_000
MAX_BLOCKS = 50
MAX_MARKDOWN = 12_000
MAX_TEXT_IN_BLOCKS = 13_200
MAX_METADATA = 8_000
MAX_ROWS, MAX_COLUMNS = 100, 20

_RICH_TEXT_PARTS = ("rich_text_section", "rich_text_list", "rich_text_quote", "rich_text_preformatted")
_STANDS_ALONE = {"heading_open", "hr", "table_open"}
_PARSER = markdown_parser().disable("inline")


def check_blocks(blocks: Any) -> None:
    if not is_list_of_objects(blocks):
        raise Refusal("invalid_blocks_format", "blocks must be an array of objects")
    for block in blocks:
        check_block(block)
    check_unique([block["block_id"] for block in blocks if "block_id" in block], "block_id")
    markdown = [block["text"] for block in blocks if block["type"] == "markdown"]
    if sum(map(len, markdown)) > MAX_MARKDOWN or _text_length(blocks) > MAX_TEXT_IN_BLOCKS:
        raise Refusal("msg_blocks_too_long")
    # A block takes at least a line, so most messages need no parsing.
    if len(blocks) + sum(len(text.splitlines()) for text in markdown) > MAX_BLOCKS:
        count = len(blocks) - len(markdown) + sum(map(_count_blocks, markdown))
        require(count <= MAX_BLOCKS, f"no more than {MAX_BLOCKS} blocks allowed, and these make {count}")


def check_metadata(metadata: Any) -> None:
    if not isinstance(metadata, dict):
        raise Refusal("invalid_metadata_format")
    match metadata:
        case {"event_type": str(name), "event_payload": dict()} if re.fullmatch(r"[\w-]{1,255}", name):
            if len(json.dumps(metadata)) > MAX_METADATA:
                raise Refusal("metadata_too_large")
        case _:
            raise Refusal("invalid_metadata_schema", "needs event_type, without dots, and event_payload")


def check_block(block: Json) -> None:
    match block.get("type"):
        case "markdown":
            require(isinstance(block.get("text"), str) and block["text"].strip(), "markdown needs text")
            _check_tables_in(block["text"])
        case "section":
            if "text" in block or "fields" not in block:
                check_text(block.get("text"), 3_000, "section text")
            if "fields" in block:
                for field in checked_items(block, "fields", 10):
                    check_text(field, 2_000, "section field")
            if "accessory" in block:
                _check_element(block["accessory"])
        case "header":
            check_text(block.get("text"), 150, "header text", plain=True)
        case "context":
            for element in checked_items(block, "elements", 10):
                if element.get("type") == "image":
                    _check_image(element)
                else:
                    check_text(element, 3_000, "context text")
        case "actions":
            elements = checked_items(block, "elements", 25)
            for element in elements:
                _check_element(element)
            check_unique([element["action_id"] for element in elements if "action_id" in element], "action_id")
        case "image":
            _check_image(block)
        case "rich_text":
            _check_rich_text(block)
        case "table":
            _check_table(block)
        case "divider" | "input":
            pass
        case other:
            require(False, f"unsupported block type: {other}")


def _check_image(image: Json) -> None:
    check_string(image.get("alt_text"), 2_000, "alt_text")
    if "slack_file" not in image:
        check_string(image.get("image_url"), 3_000, "image_url")
    if "title" in image:
        check_text(image["title"], 2_000, "image title", plain=True)


def _check_rich_text(block: Json) -> None:
    require(is_list_of_objects(block.get("elements")), "rich_text needs elements")
    for part in block["elements"]:
        require(part.get("type") in _RICH_TEXT_PARTS, f"unsupported type in rich_text: {part.get('type')}")
        require(is_list_of_objects(part.get("elements")), f"{part['type']} needs elements")


def _check_table(table: Json) -> None:
    rows: Any = table.get("rows")
    require(isinstance(rows, list) and all(map(is_list_of_objects, rows)), "a table needs rows of cells")
    _check_table_size(len(rows), max(map(len, rows), default=0))
    require(len(table.get("column_settings", ())) <= MAX_COLUMNS, f"no more than {MAX_COLUMNS} column_settings")
    for cell in chain.from_iterable(rows):
        match cell:
            case {"type": "rich_text"}:
                _check_rich_text(cell)
            case {"type": "raw_text", "text": str(text)} | {
                "type": "raw_number",
                "value": int() | float(),
                "text": str(text),
            }:
                require(text, "a cell's text must not be empty")
            case _:
                require(False, "a cell must be rich_text, raw_text with text, or raw_number with a value and text")


def _check_tables_in(markdown: str) -> None:
    """Slack makes a table block of each table in Markdown, so the same limits are taken to hold there."""
    if "|" not in markdown:
        return
    counts: Counter[str] = Counter()
    for token in _PARSER.parse(markdown):
        counts[token.type] += 1
        if token.type == "table_close":
            _check_table_size(counts["tr_open"], counts["th_open"])
            counts.clear()


def _check_table_size(rows: int, columns: int) -> None:
    require(0 < rows <= MAX_ROWS, f"a table must have 1 to {MAX_ROWS} rows, and this has {rows}")
    require(columns <= MAX_COLUMNS, f"a table may have {MAX_COLUMNS} columns, and this has {columns}")


def _check_element(element: Any) -> None:
    require(isinstance(element, dict) and "type" in element, "an element needs a type")
    if element["type"] == "button":
        check_text(element.get("text"), 75, "button text", plain=True)
        require(element.get("style", "primary") in ("primary", "danger"), "style is primary or danger")
        for key, most in (("value", 2_000), ("url", 3_000)):
            if key in element:
                check_string(element[key], most, f"button {key}")
        if "confirm" in element:
            _check_confirm(element["confirm"])


def _check_confirm(dialog: Any) -> None:
    require(isinstance(dialog, dict), "confirm must be an object")
    for key, most in (("title", 100), ("text", 300), ("confirm", 30), ("deny", 30)):
        check_text(dialog.get(key), most, f"confirm {key}", plain=key != "text")


def check_text(text: Any, most: int, what: str, plain: bool = False) -> None:
    kinds = ("plain_text",) if plain else ("plain_text", "mrkdwn")
    require(isinstance(text, dict) and text.get("type") in kinds, f"{what} must be {' or '.join(kinds)}")
    require(("verbatim" if text["type"] == "plain_text" else "emoji") not in text, f"{what} has a stray key")
    check_string(text.get("text"), most, what)


def check_string(value: Any, most: int, what: str) -> None:
    require(isinstance(value, str) and 0 < len(value) <= most, f"{what} must have 1 to {most} characters")


def is_list_of_objects(value: Any) -> TypeGuard[list[Json]]:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def checked_items(parent: Json, key: str, most: int) -> list[Json]:
    """Returns the list under `key`, which must hold from 1 to `most` objects."""
    items: Any = parent.get(key)
    require(is_list_of_objects(items) and 0 < len(items) <= most, f"{parent['type']} must have 1 to {most} {key}")
    return list(items)


def check_unique(ids: list[Any], what: str) -> None:
    for each in ids:
        check_string(each, 255, what)
    require(len(set(ids)) == len(ids), f"each {what} must be unique")


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Refusal("invalid_blocks", reason)


def _count_blocks(markdown: str) -> int:
    """Counts the blocks that Slack makes of this: one for each heading, rule, table and stretch of text between."""
    count, in_text = 0, False
    for token in _PARSER.parse(markdown):
        if token.level == 0 and token.nesting >= 0:
            alone = token.type in _STANDS_ALONE
            count += alone or not in_text
            in_text = not alone
    return count


def _text_length(node: Any) -> int:
    if isinstance(node, list):
        return sum(map(_text_length, node))
    if isinstance(node, dict):
        own = node.get("text")
        if isinstance(own, str):
            return len(own)
        return _text_length(list(node.values()))
    return 0
