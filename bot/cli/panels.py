"""`roundtable panels`: the list of panels, and one panel's file with its graph."""

from collections.abc import Iterator
from typing import Any

from groupchat import Condition, Panel
from groupchat.catalog import PanelSet, as_file
from groupchat.markdown.fences import fenced


def listing(panel_set: PanelSet) -> str:
    width = max(len(panel.name) for panel in panel_set.panels.values())
    lines = []
    for panel in panel_set.panels.values():
        about = " ".join(panel.description.split()) or ", ".join(panel.names)
        if panel is panel_set.default:
            about += " (the default)"
        lines.append(f"{panel.name:<{width}}  {about}")
    return "\n".join(lines)


def with_graph(panel: Panel) -> str:
    """Renders a panel's file and its Mermaid graph as Markdown, which most code hosts can draw."""
    file = fenced(as_file(panel).rstrip(), "yaml")
    graph = fenced("\n".join(mermaid(panel)), "mermaid")
    return f"{file}\n\n{graph}"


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
        arrow = f"-->|{_quoted(_condition_text(edge.when))}|" if edge.when else "-->"
        for name in edge.to:
            yield f"    {node[edge.source]} {arrow} {node[name]}"


def _quoted(text: str) -> str:
    return '"' + "".join(f"#{ord(char)};" if char in '"#<>`&' else char for char in " ".join(text.split())) + '"'


def _condition_text(condition: Condition) -> str:
    given: dict[str, Any] = condition.model_dump(mode="json", exclude_defaults=True, exclude={"any", "all"})
    parts = []
    for key, value in given.items():
        if value is True:
            parts.append(key)
        elif isinstance(value, list):
            parts.append(f"{key} {' or '.join(value)}")
        else:
            parts.append(f"{key} {value}")
    if condition.any:
        parts.append(f"({' or '.join(map(_condition_text, condition.any))})")
    return " and ".join((*parts, *map(_condition_text, condition.all)))
