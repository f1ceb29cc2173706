"""`roundtable panels`: panels as text."""

from collections.abc import Iterator
from typing import Any

from groupchat import Condition, Panel
from groupchat.host import PanelSet, as_file, fenced


def listing(panel_set: PanelSet) -> str:
    width = max(len(panel.name) for panel in panel_set.panels.values())
    return "\n".join(
        f"{panel.name:<{width}}  {' '.join(panel.description.split()) or ', '.join(panel.names)}"
        + " (the default)" * (panel is panel_set.default)
        for panel in panel_set.panels.values()
    )


def with_graph(panel: Panel) -> str:
    """As Markdown, which most code hosts draw."""
    return fenced(as_file(panel).rstrip(), "yaml") + "\n\n" + fenced("\n".join(mermaid(panel)), "mermaid")


def mermaid(panel: Panel) -> Iterator[str]:
    node = {name: f"a{index}" for index, name in enumerate(panel.names)}
    yield "flowchart LR"
    for name in panel.names:
        yield f"    {node[name]}[{_quoted(name)}]"
    if panel.edges:
        yield f"    start((start)) --> {node[panel.first or panel.names[0]]}"
    else:
        method = "function" if panel.chooser else panel.selection
        yield f"    table(({_quoted(method)})) <--> {' & '.join(node.values())}"
    for edge in panel.edges:
        arrow = f"-->|{_quoted(_words(edge.when))}|" if edge.when else "-->"
        for name in edge.to:
            yield f"    {node[edge.source]} {arrow} {node[name]}"


def _quoted(text: str) -> str:
    return '"' + "".join(f"#{ord(char)};" if char in '"#<>`&' else char for char in " ".join(text.split())) + '"'


def _words(condition: Condition) -> str:
    given: dict[str, Any] = condition.model_dump(mode="json", exclude_defaults=True, exclude={"any", "all"})
    parts = [
        key if value is True else f"{key} {' or '.join(value) if isinstance(value, list) else value}"
        for key, value in given.items()
    ]
    parts += [f"({' or '.join(map(_words, condition.any))})"] if condition.any else []
    return " and ".join((*parts, *map(_words, condition.all)))
