"""Reading what a mention asks for: which panel, and on what."""

import re

from groupchat import Agent, Panel
from groupchat.host import bare_words, canonical

FOR_THE_BOT = ("help", "panels", "usage", "export", "forget")
_NEEDS_NO_COLON = ("debate", "brainstorm", "premortem")
_THANKS = re.compile(
    r"(?:(?:ok|okay|great|perfect|nice|cool|awesome|got it|many) )*"
    r"(?:thanks?(?: you)?|thx|ty|cheers|merci|danke|gracias|great|perfect|nice|cool|awesome|got it|ok|okay)"
    r"(?: (?:so much|very much|a lot|all|everyone|folks|team|again|for (?:this|that|the help|your help)"
    r"|(?:that|this) (?:helps|helped)"
    r"|(?:(?:that|this) (?:was|is|s) )?(?:very |really |super )?(?:helpful|useful|great)))*"
)


def split_panel(text: str, known: set[str]) -> tuple[str | None, str]:
    """The canonical name of the panel that `text` calls for, if any, and the topic."""
    head, *rest = re.split("[:：]", text, maxsplit=1)
    if canonical(head) in known:
        return canonical(head), re.sub(r"\A[*_`]+\s", "", "".join(rest)).strip()
    head, *rest = text.split(maxsplit=1) or [""]
    if canonical(head) in _NEEDS_NO_COLON and canonical(head) in known:
        return canonical(head), "".join(rest)
    return None, text


def is_thanks(text: str) -> bool:
    """An emoji alone counts."""
    said = bare_words(text)
    return len(text) < 200 and "?" not in text and bool(_THANKS.fullmatch(said) if said else text)


def follow_up(panel: Panel, addressed: str | None) -> Panel:
    """One short round of the same personas, or one answer."""
    if panel.drafts and not addressed:
        return panel.model_copy(update={"max_turns": 2})
    agents = [agent.model_copy(update={"checks": False, "human_input": None}) for agent in panel.personas]
    chair = panel.moderator
    if addressed == chair.name and addressed not in panel.names:
        agents = [Agent(**{**dict(chair), "instructions": chair.instructions or "You chaired this discussion."})]
    return Panel(
        name=panel.name,
        agents=tuple(agents),
        moderator=chair,
        selection="round_robin",
        closing="none",
        max_turns=1 if addressed else len(agents),
        budget=panel.budget,
        pace=panel.pace,
    )
