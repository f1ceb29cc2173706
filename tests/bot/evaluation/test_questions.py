"""Reading a file of questions."""

import pytest

from bot.cli.evaluation.questions import Question, load_questions
from groupchat import FileError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_from_any_editor(tmp_path, encoding):
    text = '{"Question": "Café?", "expected": [0.10, true], "id": 7}\r\n\r\n{"question": "Why?", "expected": null}'
    (file := tmp_path / "q.jsonl").write_bytes(text.encode(encoding))
    assert load_questions(file) == [Question(1, "Café?", ("0.10", "true", "yes"), "7"), Question(3, "Why?")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"question": "Why?", "answer": 4}', 'line 1: unknown key "answer"; did you mean "expected"?'),
        ('{"question": "Why?", "question": "How?"}', "given twice"),
        ('{"question": "Why?", "expected": []}', '"expected" must be'),
        ('{"question": "Why?", "expected": " "}', '"expected" must be'),
        ('{"question": " "}', "not empty"),
        ('{"question": "\\ud83d"}', "half of a character"),
        ('{"expected": 4}', '"question" is missing'),
        ('[\n  {"question": "Why?"}\n]', "line 1: this is a JSON array"),
        ("", "there are no questions"),
        pytest.param("x\n" * 25, "and 5 more", id="many"),
        pytest.param("[" * 100_000, "line 1", id="deep"),
        pytest.param('{"question": "' + "x" * 12_000 + '"}', "the limit is 11,", id="long"),
        pytest.param(" " * 300_000, "limit of 256 KB", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, line, cause):
    (file := tmp_path / "q.jsonl").write_text(line)
    with pytest.raises(FileError) as raised:
        load_questions(file)
    assert cause in str(raised.value)
