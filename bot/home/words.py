"""All the words on the Home tab and in its modals. The constants contain no text that people wrote."""

from collections.abc import Iterable

from bot.slack.words import lacks_scope
from bot.store.team import MAX_PANELS

START, RECENT, CHANNELS = "Ask a panel", "Your recent discussions", "Your channels"
OWN_PANELS, STOCK_PANELS = "This workspace's panels", "Ready-made panels"
DECISIONS, SEARCH, SEARCH_WORDS, SEARCH_NOW = "Decisions", "Search decisions", "Words to look for", "Search"
NO_DECISIONS = "Decisions that are recorded in your channels will be listed here."
AWAITS_YOU, POLL, REVIEW = "Waiting for you", "Answer the poll", "Review the decision"
DIRECT, STILL_GOING = "Direct message", "Still going"
NO_RECENT = "Discussions that you start will be listed here."
NO_PANELS = "None yet. A panel is a few agents, each with a duty of its own."
NO_CHANNELS = "A channel can have its own default panel, and a standing brief that every discussion there is given."
SHADOWED = "A ready-made panel now has this name. Rename this one to use it."
UNREADABLE = "This version of the bot cannot read it, so it is left as it is."

NEW, EDIT, EXPORT, DELETE = "New panel", "Edit", "Export", "Delete"
ADD_AGENT, SET_CHANNEL = "Add an agent", "Channel settings"
EDIT_TITLE, EXPORT_TITLE, DELETE_TITLE, NOTICE_TITLE = "Edit panel", "Export panel", "Delete panel", "Roundtable"

NAME, DESCRIPTION, MAX_TURNS, MORE = "Name", "Description", "Most turns", "Other keys, as YAML"
NAME_HINT = "People call it with this name and a colon."
AGENT_HINT = "Give each agent a duty, not a personality. To remove one, empty both of its fields."
CHOICES = {
    "selection": (
        "Who speaks next",
        {
            "auto": "Whoever was addressed, or has waited longest",
            "round_robin": "Each in turn",
            "random": "By chance",
            "moderator": "A moderator picks",
            "manual": "People pick",
            "maker_checker": "The first drafts and the second checks",
            "pattern": "By a pattern, given under other keys",
            "weighted": "By weights, given under other keys",
        },
    ),
    "opening": ("Opening", {"none": "None", "blind": "Everyone opens without seeing the others"}),
    "closing": (
        "Closing",
        {
            "summary": "A summary",
            "verdict": "A verdict, by private vote",
            "findings": "Findings, ranked, each with its place",
            "none": "None",
        },
    ),
}

CHANNEL, DEFAULT_PANEL, BRIEF, NO_DEFAULT = "Channel", "Default panel", "Standing brief", "No choice of its own"
FRAMED = "whichever suits the question"
FILE = "Panel file"

ADMINS_ONLY = "Only admins can change panels and channel settings in this workspace."
NOT_YOURS = "Only the person who made this panel, or an admin, can change it."
NOT_A_MEMBER = "You can set up only a channel that you are in. If it is private, the bot must be in it too."
GONE = "That panel has been deleted or renamed."
CHANGED = "This was changed after you opened it, so nothing was done. Copy what you need, then open it again."
IS_A_COMMAND = "That word is one of my commands, so nobody could call a panel by it. Choose another name."
TAKEN = "There is already a panel with this name."
DEFAULT_ELSEWHERE = "A channel that you are not in has that name as its default panel, so nothing was changed."
FULL = f"A workspace can have {MAX_PANELS} panels of its own. Delete one first."
NO_AGENTS = "A panel needs at least one agent."
UNNAMED = "Give this agent a name, or empty its instructions to remove it."
AGENTS_SHAPE = "Under agents, list each one by its name, like this: - {name: Engineer, tools: [python]}"
TOO_MANY_KEYS = "These keys are too long to be edited here later. Shorten them, or use a panel file."
STORE_DOWN = "The bot cannot reach its storage just now. Try again in a moment."


def how_to_start(me: str, default: str | None) -> str:
    """Explains how to ask. With no `default` panel, the bot picks one for each question."""
    return (
        "Mention me with a question in any channel that I am in, and a panel discusses it in the thread.\n"
        f"• `@{me} should we raise prices?` asks the channel's default panel, or {default or 'the one that suits it'}\n"
        f"• `@{me} NAME: your topic` asks another\n"
        "Reply to join in. To steer, say so: `hold on`, `two more rounds`, `wrap up` or `stop`."
    )


def recommended(option: str | None) -> str:
    return f"Recommended: {option}" if option else "No recommendation yet"


def panels_used(count: int) -> str:
    return f"{count} of {MAX_PANELS}. A panel can be changed by the person who made it, or by an admin."


def unusable(why: str) -> str:
    return f"It cannot be used: {why}"


def left_out(count: int) -> str:
    return f"…and {count} more."


def cannot_run(panel: str) -> str:
    return f"{panel} (deleted, or cannot run)"


def channel_line(channel: str, panel: str, brief: str) -> str:
    line = f"{channel} asks *{panel}*"
    if brief:
        line += f"\nBrief: {brief}"
    return line


def agent_name(number: int) -> str:
    return f"Agent {number}: name"


def agent_instructions(number: int) -> str:
    return f"Agent {number}: instructions"


def more_hint(models: Iterable[str], tools: Iterable[str]) -> str:
    return (
        "Any other key of a panel file. List an agent by name to give it a model, an icon or tools. "
        f"Models: {', '.join(models) or 'the default'}. Tools: {', '.join(tools) or 'none'}."
    )


def has_a_field(key: str) -> str:
    return f"{key} has its own field above. Set it there."


def no_such_agent(name: str) -> str:
    return f'No agent above is named "{name}".'


def listed_twice(name: str) -> str:
    return f'"{name}" is listed twice.'


def too_long(limit: int) -> str:
    return f"The limit is {limit:,} characters."


def brief_hint(limit: int, configured: bool) -> str:
    empty = "the operator's brief for this channel applies" if configured else "there is none"
    return f"Who you are and what you sell, in up to {limit:,} characters. If it is empty, {empty}."


def settings_for(channel: str) -> str:
    return f"For every new discussion in {channel}. Its members can read and change these."


def confirm_delete(name: str) -> str:
    return f"Delete *{name}* for everyone? This cannot be undone. Discussions under way will finish."


def export_help(parts: int) -> str:
    what = "Copy this" if parts == 1 else f"Copy these {parts} parts, one after another,"
    return f"{what} into a file that ends in `.yml`. Changes made here are not saved."


def file_part(number: int, parts: int) -> str:
    return FILE if parts == 1 else f"{FILE}, part {number}"


def channels_unknown(lacking: str) -> str:
    remedy = lacks_scope(lacking) if lacking else "Try again, or ask whoever runs this bot."
    return f"Slack would not say which channels you are in. {remedy}"
