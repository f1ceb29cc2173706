import pytest

from bot.cli.panels import mermaid
from groupchat import parse_panel
from groupchat.catalog import as_file, builtin_panels

AGENTS = """
name: odd
agents:
  - {name: No, instructions: "Two\\nlines"}
  - {name: 'The "QA" Lead', instructions: Test., checks: true}
"""
GRAPH = """
graph:
  - {from: No, to: 'The "QA" Lead'}
  - {from: 'The "QA" Lead', to: No, when: [not_approved, {says: [bug, crash], turns: 2}]}
"""


@pytest.mark.parametrize(
    "panel",
    [*builtin_panels(), parse_panel(AGENTS + GRAPH), parse_panel(AGENTS + "weights: {No: 2}\nallow_repeat: no")],
)
def test_a_printed_panel_loads_as_itself(panel):
    assert parse_panel(as_file(panel)) == panel


def test_a_graph_is_drawn_with_its_conditions():
    assert [line.strip() for line in mermaid(parse_panel(AGENTS + GRAPH))] == [
        "flowchart LR",
        'a0["No"]',
        'a1["The #34;QA#34; Lead"]',
        "start((start)) --> a0",
        "a0 --> a1",
        'a1 -->|"(check not_approved or says bug or crash and turns 2)"| a0',
    ]
