"""Chat templates in Ollama's own language.

Weights carry a Jinja template, which Ollama does not run. It guesses an equivalent from a short list, and
with no match it sends the bare prompt, to which a chat model answers nonsense and does not stop.
"""

import json
import mmap
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ChatFormat:
    """The markers that a family of models puts around the role and the text of each message."""

    open_role: str
    close_role: str
    end_turn: str

    @property
    def template(self) -> str:
        turn = self.open_role + "{{ .Role }}" + self.close_role + "{{ .Content }}" + self.end_turn + "\n"
        return "{{ range .Messages }}" + turn + "{{ end }}" + self.open_role + "assistant" + self.close_role

    @property
    def stop(self) -> list[str]:
        return [self.end_turn, self.open_role]


GRANITE = ChatFormat("<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>")
CHATML_WITH_SEPARATOR = ChatFormat("<|im_start|>", "<|im_sep|>", "<|im_end|>")
CHATML = ChatFormat("<|im_start|>", "\n", "<|im_end|>")
LLAMA_3 = ChatFormat("<|start_header_id|>", "<|end_header_id|>\n\n", "<|eot_id|>")

# The more specific of two look-alikes comes first.
_KNOWN = (GRANITE, CHATML_WITH_SEPARATOR, CHATML, LLAMA_3)

_GGUF_STRING = 8
_GGUF_KEY = b"tokenizer.chat_template" + struct.pack("<I", _GGUF_STRING)
_GGUF_HEADER_BYTES = 64 * 2**20


def recognise(files: Sequence[Path]) -> ChatFormat | None:
    """Find the format whose markers the model's own template uses."""
    jinja = "".join(_own_template(file) for file in files)
    for known in _KNOWN:
        if all(marker.strip() in jinja for marker in (known.open_role, known.close_role, known.end_turn)):
            return known
    return None


def _own_template(file: Path) -> str:
    try:
        if file.name == "chat_template.jinja":
            return file.read_text(encoding="utf-8")
        if file.name == "tokenizer_config.json":
            return str(json.loads(file.read_bytes()).get("chat_template", ""))
        if file.suffix.lower() == ".gguf":
            return _gguf_template(file)
    except (ValueError, struct.error):
        pass  # The import reports a damaged file.
    return ""


def _gguf_template(file: Path) -> str:
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data:
        key = data.find(_GGUF_KEY, 0, _GGUF_HEADER_BYTES)
        if key < 0:
            return ""
        (length,) = struct.unpack_from("<Q", data, key + len(_GGUF_KEY))
        start = key + len(_GGUF_KEY) + 8
        return data[start : start + min(length, 2**20)].decode(errors="replace")
