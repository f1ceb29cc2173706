"""Finding the program in a turn, for the executor to run."""

import re

from markdown_it import MarkdownIt

from groupchat.markdown.rules import linear_blocks

_MARKDOWN = MarkdownIt().use(linear_blocks).disable(["inline", "reference"])
_STATEMENT = re.compile(r"\w\(|^\w+ = .+\n\s*\S|^import ", re.MULTILINE)


def read_code(text: str) -> str:
    """The fenced Python in a turn, its blocks joined in order.

    With none so marked, blocks with no language count, unless they look like a sample of output.
    """
    blocks = [token for token in _MARKDOWN.parse(text) if token.type == "fence"]
    if marked := [block.content for block in blocks if block.info.strip().lower().startswith("py")]:
        return "\n".join(marked)
    return "\n".join(block.content for block in blocks if not block.info.strip() and _STATEMENT.search(block.content))
