"""Finding the links in what people wrote."""

import re
from collections.abc import Iterator

LINK = re.compile(r"https?://[^\s\x00-\x1f\x7f-\x9f<>`\"]+")


def links_in(text: str) -> Iterator[str]:
    for link in LINK.findall(text):
        link = link.rstrip(".,;:!?'*_]。，？！")
        yield link.removesuffix(")") if link.count(")") > link.count("(") else link
