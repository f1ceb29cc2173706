"""A mistake in a panel file is reported with the file, the line and what was expected."""

import pytest

from groupchat import Discussion, FileError, load_panel, parse_panel
from groupchat.panel.validation import warnings
from tests.groupchat.table import panel

HEAD = """\
name: launch
agents:
  - name: Ann
    instructions: Sell.
  - name: Bob
    instructions: Build.
"""


def test_only_names_and_instructions_are_required():
    read = parse_panel(HEAD)
    assert (read.selection, read.opening, read.closing, read.max_turns) == ("auto", "none", "summary", 8)
    assert (read.budget.tokens, read.budget.usd, read.human_input, read.pace) == (100_000, 0.5, "never", None)


@pytest.mark.parametrize(
    ("tail", "line", "expected"),
    [
        ("selection: loudest", 7, "round_robin"),
        ("max_turn: 3", 7, "max_turns"),
        ("max_turns: 0", 7, "1"),
        ("budget: {usd: lots}", 7, "usd"),
        ("  - name: Cy", 7, "needs instructions"),
        ("  - name: ann\n    instructions: Again.", 7, "two agents"),
        ("first: Anne", 7, 'did you mean "Ann"'),
        ("pattern:\n  - Ann\n  - Zed", 9, "the agents are Ann, Bob"),
        ("graph:\n  - from: Ann\n    to: Zed", 9, 'no agent named "Zed"'),
        ("graph:\n  - {from: Bob, to: Ann}", 7, "no path leads from Ann"),
        ("stop_when: DONE", 7, "{phrase: ...}"),
        ("stop_when: approved", 7, "needs a checker"),
        ("rules:\n  - speaker: Ann\n    when: {check: approved}", 9, "needs a checker"),
        ("criteria: [Short]", 7, "needs a checker"),
        ("selection: weighted", 7, "add weights"),
        ("selection: maker_checker\nclosing: verdict", 8, "closes with the draft"),
        ("selection: os:getcwd", 7, "operator's own"),
        ("chooser: os:getcwd", 7, "operator's own"),
        ("stop_when: {any: [{python: 'os:getcwd'}]}", 7, "operator's own"),
        ("graph:\n  - {from: Ann, to: Bob, when: {python: 'os:getcwd'}}", 8, "operator's own"),
    ],
)
def test_a_mistake_names_its_file_its_line_and_what_was_expected(tail, line, expected):
    with pytest.raises(FileError) as caught:
        parse_panel(HEAD + tail, "launch.yml")
    assert str(caught.value).startswith(f"launch.yml, line {line}:")
    assert expected in str(caught.value)


async def test_the_operators_file_can_name_a_function_beside_it(model, tmp_path):
    (tmp_path / "picks.py").write_text("def pick(view):\n    return None if view.turn else 'Bob'\n")
    (tmp_path / "launch.yml").write_text(HEAD + "closing: none\nselection: picks.py:pick")
    model.script("May.")
    result = await Discussion(load_panel(tmp_path / "launch.yml"), model.models()).run("When?")
    assert (result.entries[-1].speaker, result.reason) == ("Bob", "chooser")


def test_a_crowd_and_lookalike_personas_are_warned_of():
    found = " ".join(warnings(panel(*"UVWXYZ", max_turns=8)))
    assert "more than five" in found
    assert "U and V have near-identical" in found


def test_a_no_break_space_is_named_where_it_breaks_the_file_and_read_where_it_does_not():
    agents = "agents:\n  - {name: Ann, instructions: Hi}\n"
    with pytest.raises(FileError, match="line 1: there is a no-break space"):
        parse_panel(f"name:\u00a0x\n{agents}")
    assert parse_panel(f"name: x\ntime_limit: 5\u00a0min\n{agents}").time_limit == 300


def refusal(text):
    with pytest.raises(FileError) as caught:
        parse_panel(text, "x.yml")
    return caught.value


def agents(count, keys):
    return "name: launch\nagents:\n" + "".join(f"  - {{name: A{number}, {keys}}}\n" for number in range(count))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("researcher: {role: R, goal: G}\nwriter: {role: W}", "it has researcher and writer, but no name or agents"),
        ("research_task: {description: D, agent: researcher}", "it has research_task, but no name or agents"),
        (
            '{"provider": "p", "component_type": "team", "description": "D", "config": {"participants": []}}',
            "x.yml: this is not a panel file: it has provider, component_type and config, but no name or agents",
        ),
        ("name: A\nsystem_message: S\nllm_config: {}\ncode_execution_config: no", "but no agents"),
        ("".join(f"k{number}: v\n" for number in range(50)), "k0, k1, k2, k3 and 46 more"),
        ('[{"model": "m", "api_key": "sk-secret"}]', "got a list"),
        (agents(9, "system_message: S, llm_config: {}"), "(likewise for llm_config, on lines 4, 5, 6, 7 and 4 more)"),
    ],
)
def test_another_programs_file_gets_one_line_and_an_example_that_works(text, cause):
    said, introduction, example = str(refusal(text)).split("\n", 2)
    assert cause in said and "sk-secret" not in said
    assert introduction == "This is what a panel file looks like:"
    assert parse_panel(example).names == ("Sales", "Engineer")


@pytest.mark.parametrize("keys", ["instruction: Sell.", "icon: eyes", "instructions: Sell., temperature: 9"])
def test_a_mistake_in_many_agents_is_said_once_but_a_program_gets_each(keys):
    error = refusal(agents(4, keys) + "max_turns: 0")
    assert len(error.problems) == 5
    assert str(error).splitlines() == [f"{error.problems[0]} (likewise on lines 4, 5 and 6)", str(error.problems[4])]


@pytest.mark.parametrize(
    "text",
    [
        agents(2, "system_message: S"),
        "name: launch\nagents:\n  - {role: A, instructions: I}\n  - {role: B, instructions: I}",
        "name: launch\nmembers: [A, B]\nrounds: 3",
        "nmae: launch\nagnets: []",
        "nmae: launch\nmembers: []",
        "description: Only this",
    ],
)
def test_one_or_two_mistakes_are_each_said_in_full(text):
    error = refusal(text)
    assert str(error).splitlines() == list(map(str, error.problems))
