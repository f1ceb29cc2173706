"""Checking a model's quotes against the text that it read."""

import re
import unicodedata

NOT_FOUND = "[a quote that is not in the source was removed]"

# A straight quote after a digit is an inch mark. A quote that is never closed runs to the end of its line.
_QUOTED = re.compile(
    r'(?<!\d)"([^"\n]+)"?|„([^“”\n]+)[“”]?|“([^”\n]+)”?|«([^»\n]+)»?|「([^」\n]+)」?|^ *> *(.+)', re.MULTILINE
)
_PAGE = re.compile(r"\[page (\d+)\]")
_ALIKE = str.maketrans('"‘’“”„–—−', "'" * 6 + "-" * 3, "*\\")


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_ALIKE).casefold().split())


def checked(notes: str, source: str) -> str:
    """`notes` with each quote that `source` has in “ ”, with its page, and every other quote taken out.

    Case, spacing and the style of quotation marks and dashes may differ. No word or digit may.
    """
    folded = _folded(source)

    def check(match: re.Match[str]) -> str:
        quote = next(filter(None, match.groups())).strip(' "“”')
        if (place := _place_of(_folded(quote).strip(" .,;…"), folded)) is None:
            return NOT_FOUND
        page = _PAGE.match(folded, max(0, folded.rfind("[page ", 0, place)))
        return f"“{quote}” (page {page[1]})" if page else f"“{quote}”"

    return _QUOTED.sub(check, notes)


def _place_of(quote: str, text: str) -> int | None:
    """ "Costs 40" is not a quote of "costs 400", nor "safe" one of "unsafe"."""
    if not quote:
        return None
    before = r"(?<![a-z\d])(?<!\d[.,])" if quote[0].isascii() and quote[0].isalnum() else ""
    after = r"(?![a-z\d]|[.,]\d)" if quote[-1].isascii() and quote[-1].isalnum() else ""
    found = re.search(before + re.escape(quote) + after, text)
    return found.start() if found else None
