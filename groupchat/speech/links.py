"""Finding the links in what people wrote."""

import re
from collections.abc import Iterator

LINK = re.compile(r"https?://[^\s\x00-\x1f\x7f-\x9f<>`\"]+")


def links_in(text: str) -> Iterator[str]:
    for link in LINK.findall(text):
        link = link.rstrip(".,;:!?'*_]。，？！")
        yield link.removesuffix(")") if link.count(")") > link.count("(") else link


def without_addresses(text: str) -> str:
    """Leaves only a link's label, or else its host in brackets."""

    def host(found: re.Match[str]) -> str:
        link = next(links_in(found[0]))
        return f"[{re.split('[/?#]', link.partition('://')[2])[0]}]{found[0].removeprefix(link)}"

    return LINK.sub(host, re.sub(r" \(https?://[^\s()]++\)", "", text))
