import codecs
import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Self

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from bot.setup.config import Config
from groupchat import Panel as RealPanel
from groupchat.functions import Function
from groupchat.yaml_files import (
    Choice,
    Count,
    Dollars,
    FileError,
    Mistake,
    Seconds,
    dump_yaml,
    explain,
    load_yaml,
    parse_yaml,
    read_text,
)
from groupchat.yaml_files.shapes import below, keys, shapes

quick = settings(derandomize=True, deadline=None, database=None, max_examples=200)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Selection(StrEnum):
    AUTO = "auto"
    ROUND_ROBIN = "round_robin"


class Agent(Strict):
    name: str = Field(min_length=1, max_length=20)
    instructions: str = ""
    icon: str | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    tools: tuple[str, ...] = ()

    @field_validator("tools")
    @classmethod
    def tools_exist(cls, tools: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        for index, tool in enumerate(tools):
            if info.context and tool not in info.context["tools"]:
                raise Mistake(f"there is no tool named {tool}", index)
        return tools


class Edge(Strict):
    source: str = Field(alias="from")
    to: str


class Panel(Strict):
    name: str = "launch"
    agents: tuple[Agent, ...] = Field((Agent(name="A"),), min_length=1)
    moderator: Agent | None = None
    selection: Annotated[Selection, Choice] = Selection.AUTO
    max_turns: Count = Field(8, ge=1)
    allow_repeat: bool = False
    usd: Dollars = 0.5
    pace: Annotated[Seconds, Field(ge=0)] | None = None
    graph: tuple[Edge, ...] = ()
    guests: dict[str, Agent] = {}
    extra: dict[str, Any] = {}

    @model_validator(mode="after")
    def edges_name_agents(self) -> Self:
        for index, edge in enumerate(self.graph):
            if edge.to not in [agent.name for agent in self.agents]:
                raise Mistake(f"there is no agent named {edge.to!r}", "graph", index, "to")
        return self


def parse(text: str, **context: object) -> Panel:
    return parse_yaml(text, Panel, "launch.yml", context or None)


def refusal(text: str, **context: object) -> str:
    with pytest.raises(FileError) as caught:
        parse(text, **context)
    return str(caught.value)


@pytest.mark.parametrize("name", ["No", "007", "1.10", "true", "2026-01-01", "1e3", "12:30", "法务", "="])
def test_a_name_stays_as_it_was_typed(name: str) -> None:
    assert parse(f"agents:\n  - name: {name}").agents[0].name == name


def test_keys_choices_and_numbers_are_read_loosely() -> None:
    panel = parse('Max-Turns: "12"\nSelection: Round-Robin\nallowRepeat: Yes\nUSD: $0.25\npace: 1 min\n---\n')
    assert panel == Panel(max_turns=12, selection=Selection.ROUND_ROBIN, allow_repeat=True, usd=0.25, pace=60)


def test_the_keys_of_a_dict_are_kept_and_its_models_are_still_loose() -> None:
    assert parse("guests:\n  Max-Turns: {Name: B}").guests == {"Max-Turns": Agent(name="B")}


def test_an_empty_value_is_a_key_not_given_unless_quoted() -> None:
    assert parse("name:\nmax_turns: ~\nusd: null") == Panel()
    assert parse("name: 'null'").name == "null"


def test_quotes_decide_where_the_model_takes_any_type() -> None:
    extra = parse("extra: {a: 5, b: '5', c: [true, 0.5, No, 007]}").extra
    assert extra == {"a": 5, "b": "5", "c": [True, 0.5, "No", "007"]}


def test_json_and_folded_text_are_read() -> None:
    assert parse('{"name": "\\ud83d\\ude00"}').name == "😀"
    assert parse("name: >\n  one\n  two\n").name == "one two\n"


def test_own_keys_win_over_merged_ones_in_any_spelling() -> None:
    panel = parse("agents:\n- &base {name: A, instructions: Be brief}\n- Name: B\n  <<: *base")
    assert panel.agents[1] == Agent(name="B", instructions="Be brief")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "agents:\n- name: A\n- name: B\n  temperature: warm",
            'line 4: agents[1].temperature: expected a number, got "warm"',
        ),
        ("name: x\nmax_turn:", 'line 2: max_turn: unknown key; did you mean "max_turns"?'),
        ("agents:\n- nmae: A", 'line 2: agents[0].nmae: unknown key; did you mean "name"?'),
        ("moderator:\n  name: A\n  icn: x", 'line 3: moderator.icn: unknown key; did you mean "icon"?'),
        ("guests:\n  B: {name: B, tool: []}", 'line 2: guests.B.tool: unknown key; did you mean "tools"?'),
        ("graph:\n- {from: A, to: A, zzz: 1}", "line 2: graph[0].zzz: unknown key; expected from or to"),
        (
            "selection: roundrobin",
            'line 1: selection: expected auto or round_robin, got "roundrobin"; did you mean "round_robin"?',
        ),
        ("pace: slow", 'line 1: pace: expected a length of time, like 90s, 5 min or 2h, got "slow"'),
        ("agents:\n- name: A\n\n- icon: x", "line 4: agents[1].name: this is required, but has no value"),
        ("agents:\n- name: ''", "line 2: agents[0].name: this cannot be empty"),
        (f"agents:\n- name: {'x' * 21}", "line 2: agents[0].name: expected at most 20 characters, got 21"),
        ("agents: []", "line 1: agents: expected at least 1 entry, got 0"),
        ("agents:\n- Bob", 'line 2: agents[0]: expected keys and values, got "Bob"'),
        ("allow_repeat: maybe", 'line 1: allow_repeat: expected true or false, got "maybe"'),
        (
            "graph:\n- {from: A, to: A}\n- from: A\n  to: Bob",
            "line 4: graph[1].to: there is no agent named 'Bob'",
        ),
    ],
)
def test_a_wrong_value_is_one_line_with_its_place_and_cause(text: str, expected: str) -> None:
    assert refusal(text) == f"launch.yml, {expected}"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        ("```yaml\nname: x\n```\n", 1, "code fence"),
        ("name: x\n```\n", 2, "code fence"),
        ("# nothing yet\n---\n", 1, "empty"),
        ("\n- a", 2, "got a list"),
        ("name:x", 1, "got plain text"),
        ("name: a\n---\nname: b", 2, "second document"),
        ("name: a\nusd: 1\nname: b", 3, "twice (first on line 1)"),
        ("max_turns: 1\nMax-Turns: 2", 2, "twice (first on line 1)"),
        ("agents:\n\t- name: A", 2, "tab"),
        ("agents:\n- name: A\n\ticon: x", 3, "tab"),
        ("agents:\n- name: A\n  icon: :moneybag:\n", 3, 'put it in quotes: icon: ":moneybag:"'),
        ("agents:\n- instructions: Be brief: no lists", 2, "put it in quotes"),
        ("usd: 1\nname: @Skeptic first", 2, "put it in quotes"),
        ('usd: 1\nname: "Yes" and no', 2, "put it in quotes"),
        ("name: *bold*", 1, "put it in quotes"),
        ("name: {{ topic }}", 1, "in quotes"),
        ("name: [draft]", 1, "in quotes"),
        ("agents:\n- name: A\n  tools: python", 3, "square brackets"),
        ('name: "open\nusd: 1\n', 1, "never closed"),
        ("agents: [a, b\nusd: 1\n", 1, "not closed"),
        ('name: "C:\\Users"', 1, "backslash"),
        ('name: "\\UFFFFFFFF"', 1, "backslash"),
        ("name: a\nusd:1\npace: 2", 2, "space after the colon"),
        ("agents:\n  - name: A\n   icon: x", 3, "indentation"),
        ("name: a\n  usd: 1", 2, "indentation"),
        ("usd: 1\nname: a\x1b", 2, "U+001B"),
        ("usd: 1\nname: !!python/name:os.getcwd", 2, "tag !!python/name:os.getcwd is not supported"),
        ("<<: text", 1, "takes an alias"),
        ("extra: &a {b: *a}", 1, "inside its own value"),
        ("max_turns: 0", 1, "expected at least 1"),
        ("pace: -3", 1, "expected at least 0"),
        pytest.param("name: " + "[" * 100_000, 1, "limit of 32 levels", id="deep"),
    ],
)
def test_a_malformed_file_gets_a_line_and_a_cause(text: str, line: int, cause: str) -> None:
    message = refusal(text)
    assert message.startswith(f"launch.yml, line {line}: ")
    assert cause in message
    assert "\n" not in message


def test_all_problems_are_reported_in_the_order_of_the_file() -> None:
    with pytest.raises(FileError) as caught:
        parse("usd: lots\nmax_turns: many\nname: [x]")
    found = [(problem.line, problem.path) for problem in caught.value.problems]
    assert found == [(1, ("usd",)), (2, ("max_turns",)), (3, ("name",))]


def test_a_field_validator_gets_the_context_and_points_below_itself() -> None:
    message = refusal("agents:\n- name: A\n  tools:\n  - python\n  - web", tools=["python"])
    assert message == "launch.yml, line 5: agents[0].tools[1]: there is no tool named web"


def test_aliases_cannot_multiply_a_file() -> None:
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(20)]
    assert "limit of 20,000 values" in refusal("\n".join(["a0: &a0 x", *levels]))
    assert "limit of 2,000,000 characters" in refusal(f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 300}]")
    chain = [f"a{n + 1}: &a{n + 1} [*a{n}]" for n in range(50)]
    assert "limit of 32 levels" in refusal("\n".join(["a0: &a0 x", *chain]))


def test_no_key_of_a_real_file_takes_one_of_several_types() -> None:
    """Errors are not worded for unions. A tool is the exception: one validator reads both of its forms."""
    seen, waiting = [], [RealPanel, Config]
    while waiting:
        allowed = shapes(waiting.pop())
        assert len(allowed) == 1 or allowed == [str, Function]
        if (shape := allowed[0]) not in seen:
            seen.append(shape)
            waiting += [*keys(shape).values(), below(shape, 0)]


def test_the_environment_of_an_mcp_server_is_never_repeated() -> None:
    with pytest.raises(FileError, match=r"line 2: mcp_servers\.notes\.env: expected keys and values$"):
        parse_yaml("mcp_servers:\n  notes: {command: notes, env: TOKEN=hunter22}", Config, "config.yml")


def test_explain_has_no_lines_and_never_repeats_a_secret() -> None:
    class Settings(Strict):
        port: int
        signing: SecretStr
        api_key: int

    with pytest.raises(ValidationError) as caught:
        Settings.model_validate({"port": "http", "signing": 12345, "api_key": "sk-123"})
    assert [str(problem) for problem in explain(caught.value, Settings)] == [
        'port: expected a whole number, got "http"',
        "signing: expected text",
        "api_key: expected a whole number",
    ]


@pytest.mark.parametrize(
    ("kind", "expected", "spellings"),
    [
        (Count, 100_000, [100_000, 1e5, "100000", "100,000", "100_000", "100 000", "100k", "0.1M", "1e5"]),
        (Dollars, 0.5, [0.5, ".5", "$0.50", "$ 0.50", "0.50 USD", "0.5$", "US$0.50"]),
        (Dollars, 1500, [1500, "$1,500", "1,500.00"]),
        (Seconds, 5400, [5400, "5400", "5400s", "90 min", "1.5h", "1h30m", "1 hour 30 minutes"]),
        (Seconds, 86_400, ["1 day", "1d", "24H", "86,400"]),
    ],
)
def test_numbers_as_people_write_them(kind: Any, expected: float, spellings: list[object]) -> None:
    assert {TypeAdapter(kind).validate_python(spelling) for spelling in spellings} == {expected}


@pytest.mark.parametrize(
    ("kind", "value"),
    [(kind, value) for kind in (Count, Dollars, Seconds) for value in (True, "", "nan", float("inf"), [1])]
    + [(Count, value) for value in ("1.000", "1.000.000", "1,5", "1.5", "0,500", "1,5k")]
    + [(Dollars, value) for value in ("0,50", "$0,500", "1,500", "€5", "1e999")]
    + [(Seconds, value) for value in ("1,5h", "1,500h", "3 months", "1e999", "1h 30")],
)
def test_what_is_no_number_or_could_be_two_is_refused(kind: Any, value: object) -> None:
    with pytest.raises(ValidationError, match="expected a"):
        TypeAdapter(kind).validate_python(value)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path: Path, encoding: str, newline: str) -> None:
    path = tmp_path / "launch.yaml"
    path.write_bytes("name: |\n  Zoë’s\n  €5\n".replace("\n", newline).encode(encoding))
    assert load_yaml(path, Panel).name == "Zoë’s\n€5\n"


def saved(folder: Path, data: bytes) -> Path:
    (folder / "file").write_bytes(data)
    return folder / "file"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_unmarked_utf16_is_recognised_in_any_script(tmp_path: Path, encoding: str) -> None:
    text = "name: x\nagents:\n  - name: A\n    instructions: " + "法务部门的意见" * 50 + "一\n"
    assert read_text(saved(tmp_path, text.encode(encoding))) == text


@pytest.mark.parametrize("text", ["BM_KEY=1\n", "ID3: 4\n", "# coding: latin-1\nname: é\n", "A§§=1\n", "¿Qué?: ─┼─\n"])
def test_utf8_is_never_taken_for_anything_else(tmp_path: Path, text: str) -> None:
    assert read_text(saved(tmp_path, text.encode())) == text


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"PK\x03\x04\x14\0", bytes(64), codecs.BOM_UTF16_LE + b"a"]
)
def test_binary_data_is_not_text(tmp_path: Path, data: bytes) -> None:
    with pytest.raises(ValueError, match="not a text file"):
        read_text(saved(tmp_path, data))


def test_a_path_that_cannot_be_read_says_why(tmp_path: Path) -> None:
    (tmp_path / "folder").mkdir()
    (tmp_path / "large").write_text("#" * 300_000)
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    os.mkfifo(tmp_path / "pipe")
    causes = {
        "gone": "no such file",
        "folder": "is a folder",
        "large": "256 KB",
        "loop": "cannot be read",
        "pipe": "is a pipe",
    }
    for name, cause in causes.items():
        with pytest.raises(FileError, match=f"{name}: .*{cause}"):
            load_yaml(tmp_path / name, Panel)
    assert "256 KB" in refusal("#" * 300_000)


def test_a_dump_is_in_block_style_and_in_order() -> None:
    data = {"name": "No", "agents": ({"name": "Zoë", "instructions": "One.\nTwo."},), "by": Selection.AUTO}
    assert dump_yaml(data) == (
        'name: "No"\nagents:\n  - name: Zoë\n    instructions: |-\n      One.\n      Two.\nby: auto\n'
    )


YAML_PIECES = [
    *"\n\n\t :-[]{},\"'#|>?%\\~",
    ": ",
    "- ",
    "  ",
    "&a ",
    "*a",
    "<<",
    "!",
    "---",
    "...",
    "null",
    "1",
]
yaml_like = st.lists(st.sampled_from([*YAML_PIECES, *Panel.model_fields]), max_size=20).map("".join)
texts = st.text() | yaml_like


@pytest.mark.slow
@quick
@given(st.dictionaries(texts, texts | st.lists(texts | st.integers(-(10**9), 10**9) | st.booleans())))
def test_a_dump_reads_back_the_same(extra: dict[str, Any]) -> None:
    assert parse(dump_yaml({"extra": extra})).extra == extra


@quick
@given(st.sampled_from(["", *(f"{key}: " for key in Panel.model_fields)]), texts)
def test_any_text_is_read_or_refused_in_plain_words(start: str, text: str) -> None:
    try:
        parse(start + text)
    except FileError as error:
        assert all(problem.line and problem.message for problem in error.problems)
        assert len(str(error).splitlines()) == len(error.problems) > 0
        jargon = [word for word in ("pydantic", "Input should", "function-") if word not in text]
        assert not any(word in str(error) for word in jargon)
