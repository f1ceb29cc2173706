"""The modals that the Home tab opens."""

from collections.abc import Iterator

from bot.decisions import messages as decision_messages
from bot.decisions import search
from bot.decisions import words as decision_words
from bot.home import words
from bot.home.form import MORE, agent_block
from bot.home.rights import Rights
from bot.services import Services
from bot.slack import forms
from bot.slack.api import Json
from bot.slack.forms import MAX_INPUT, Values, button, choice_field, field, modal, text_field
from bot.slack.markup import mrkdwn
from bot.slack.messages import actions, context, section
from bot.slack.people import channels_of, lacking_for_channels
from bot.store.team import ChannelSettings, StoredPanel
from bot.workspace.rules import allowed_models
from groupchat import Panel
from groupchat.catalog import PanelSet, as_file
from groupchat.panel import MAX_AGENTS

MAX_BRIEF = 2000
NO_DEFAULT = ":"
"""No panel can have this name."""
_MAX_OPTIONS = 100
_MOST_FOUND = 20


def notice(text: str) -> Json:
    return modal("home_notice", words.NOTICE_TITLE, [section(mrkdwn(text))])


def panel_form(services: Services, values: Values, rows: int, key: str = "", revision: str = "") -> Json:
    """Builds the form for a new panel or, given a `key`, for editing that revision of a stored panel."""
    hint = words.more_hint(allowed_models(services), services.config.workspace_panels.tools)
    # A panel needs an agent, so the first row may be emptied only to remove one of a stored panel's several.
    required_rows = 0 if key and rows > 1 else 1
    blocks = [
        text_field("name", words.NAME, values.get("name"), 60, optional=False, hint=words.NAME_HINT),
        text_field("description", words.DESCRIPTION, values.get("description"), 500),
        *(block for row in range(1, rows + 1) for block in _agent_fields(row, values, required_rows)),
    ]
    if rows < MAX_AGENTS:
        blocks += actions(button(words.ADD_AGENT, "add_agent"))
    blocks += [
        *(choice_field(name, title, choices, values.get(name)) for name, (title, choices) in words.CHOICES.items()),
        text_field("max_turns", words.MAX_TURNS, values.get("max_turns"), 10),
        text_field(MORE, words.MORE, values.get(MORE), lines=True, hint=hint),
    ]
    return modal(
        "home_panel", words.EDIT_TITLE if key else words.NEW, blocks, forms.SAVE, {"key": key, "revision": revision}
    )


def _agent_fields(row: int, values: Values, required_rows: int) -> Iterator[Json]:
    name, duty = agent_block(row, "name"), agent_block(row, "instructions")
    optional = row > required_rows
    hint = words.AGENT_HINT if row == required_rows + 1 else None
    yield text_field(name, words.agent_name(row), values.get(name), 60, optional=optional)
    yield text_field(duty, words.agent_instructions(row), values.get(duty), lines=True, optional=optional, hint=hint)


def deletion(stored: StoredPanel) -> Json:
    question = section(words.confirm_delete(mrkdwn(stored.name)))
    return modal(
        "home_delete", words.DELETE_TITLE, [question], words.DELETE, {"key": stored.key, "revision": stored.revision}
    )


def export(panel: Panel) -> Json:
    """Shows a panel's file in text fields, where Slack formats nothing and nothing needs to be made inert."""
    parts = list(_pieces(as_file(panel)))
    fields = (
        text_field(f"file_{number}", words.file_part(number, len(parts)), part, lines=True)
        for number, part in enumerate(parts, 1)
    )
    return modal("home_export", words.EXPORT_TITLE, [section(words.export_help(len(parts))), *fields], forms.DONE)


def _pieces(text: str) -> Iterator[str]:
    """Cuts text to fit the fields, inside a word if it can: a space at a field's edge is easily lost in copying."""
    while len(text) > MAX_INPUT:
        cuts = (at for at in range(MAX_INPUT, MAX_INPUT - 200, -1) if text[at - 1 : at + 1].isalnum())
        cut = next(cuts, MAX_INPUT)
        yield text[:cut]
        text = text[cut:]
    yield text


def channel_picker() -> Json:
    element = {"type": "conversations_select", "filter": {"include": ["public", "private"]}}
    return modal("home_pick_channel", words.SET_CHANNEL, [field("channel", words.CHANNEL, element)], forms.NEXT)


def channel_form(
    panel_set: PanelSet, channel: str, settings: ChannelSettings, revision: str, *, configured: bool
) -> Json:
    """Builds the form for a channel's settings. `configured` says that the operator has a brief for the channel."""
    current = panel_set.get(settings.panel) if settings.panel else None
    names = sorted((panel.name for panel in panel_set.panels.values()), key=str.casefold)[: _MAX_OPTIONS - 2]
    choices = {NO_DEFAULT: words.NO_DEFAULT} | {name: name for name in names}
    if current:
        choices[current.name] = current.name
    elif settings.panel:
        choices[settings.panel] = words.cannot_run(settings.panel)  # So that saving the brief does not erase it.
    hint = words.brief_hint(MAX_BRIEF, configured)
    blocks = [
        section(words.settings_for(f"<#{channel}>")),
        choice_field("panel", words.DEFAULT_PANEL, choices, current.name if current else settings.panel),
        text_field("brief", words.BRIEF, settings.brief, MAX_BRIEF, lines=True, hint=hint),
    ]
    return modal("home_channel", words.SET_CHANNEL, blocks, forms.SAVE, {"channel": channel, "revision": revision})


async def search_results(rights: Rights, sought: str) -> Json:
    services = rights.services
    joined = await channels_of(services.slack, rights.user, archived_too=True)
    found = await search.search(services.db, [rights.user, *(joined or ())], sought, _MOST_FOUND)
    blocks = [
        text_field("words", words.SEARCH_WORDS, sought, 200),
        context(search.heading(found, sought, everywhere=True)),
    ]
    for decision in found.decisions:
        row = section(decision_messages.entry(services.slack, decision, with_place=True))
        if not search.refusal_to_delete(services, decision, rights.user):
            offer = button(words.DELETE, "delete_decision", f"{decision.thread} {decision.id}")
            row = {**row, "accessory": decision_messages.confirmed(offer)}
        blocks.append(row)
    if joined is None:
        blocks.append(context(decision_words.channels_unknown(lacking_for_channels(services.slack.me))))
    elif found.there_are_more:
        blocks.append(context(decision_words.MORE))
    return modal("home_search", words.DECISIONS, blocks, words.SEARCH_NOW)
