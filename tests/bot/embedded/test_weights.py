import json
import struct
from pathlib import Path

import pytest

from bot.embedded import ollama
from bot.embedded.local_model import local_model
from bot.embedded.weights import choose
from bot.errors import SetupError


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["m-Q2_K.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf", "README.md"], ["m-Q4_K_M.gguf"]),
        (["mmproj-q4_k_m.gguf", "m-q4_k_m-00001-of-00002.gguf", "m-f16.gguf"], ["m-f16.gguf"]),
        (["model.safetensors", "config.json", "onnx/a.json", "x.bin"], ["model.safetensors", "config.json"]),
        (["config.json", "pytorch_model.bin"], []),
    ],
)
def test_only_the_files_that_ollama_imports_are_taken(names: list[str], chosen: list[str]) -> None:
    assert choose(names) == chosen


@pytest.mark.parametrize("name", ["missing.gguf", "empty", "notes.txt"])
async def test_a_path_with_no_model_is_refused_before_any_download(tmp_path: Path, name: str) -> None:
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").touch()
    with pytest.raises(SetupError, match=r"no model at.*ROUNDTABLE_LOCAL_MODEL"):
        async with local_model(tmp_path / "data", str(tmp_path / name)):
            pass
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("jinja", "expected"),
    [
        ("'<|start_of_role|>' + role + '<|end_of_role|>' + text + '<|end_of_text|>'", ollama.GRANITE),
        ("'<|im_start|>' + role + '\\n' + text + '<|im_end|>'", ollama.CHATML),
        ("'<|im_start|>' + role + '<|im_sep|>' + text + '<|im_end|>'", ollama.CHATML_WITH_SEPARATOR),
        ("'[INST]' + text + '[/INST]'", None),
    ],
)
def test_the_chat_format_is_read_from_the_weights(
    tmp_path: Path, jinja: str, expected: ollama.ChatFormat | None
) -> None:
    config, gguf = tmp_path / "tokenizer_config.json", tmp_path / "model.gguf"
    config.write_text(json.dumps({"chat_template": jinja}))
    entry = b"tokenizer.chat_template" + struct.pack("<IQ", 8, len(jinja)) + jinja.encode()
    gguf.write_bytes(b"GGUF" + entry + b"<|im_start|><|im_end|> in the vocabulary")
    assert ollama.chat_format([config]) == ollama.chat_format([gguf]) == expected
