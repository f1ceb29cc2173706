"""The Slack app's manifest, made from the scopes and events that the code uses."""

from typing import Any
from urllib.parse import quote

from bot.errors import SetupError
from bot.slack.identity import OPTIONAL_SCOPES, REQUIRED_SCOPES
from groupchat.yaml_files import dump_yaml

COMMAND = "/roundtable"
SHORTCUT = "ask_a_panel"
AGENT_SCOPE = "assistant:write"
STOPPED = "agent_session_stopped"
_ABOUT = "A panel of persona agents discusses your question in the thread."
_EVENTS = (
    "app_home_opened",
    "app_mention",
    "channel_left",
    "group_left",
    "message.channels",
    "message.groups",
    "message.im",
    "message.mpim",
    "reaction_added",
)


def manifest(public_url: str | None = None, *, agent: bool = False) -> str:
    """Builds the manifest as YAML: for signed HTTP at `public_url` if there is one, or else for Socket Mode."""
    if public_url and not public_url.startswith("https://"):
        raise SetupError("Slack sends events only to an https address, such as https://roundtable.example.com.")
    url = public_url and public_url.rstrip("/").removesuffix("/slack/events") + "/slack/events"

    def at(key: str) -> dict[str, Any]:
        return {key: url} if url else {}

    command = {"command": COMMAND, **at("url"), "description": "Ask a panel, or see panels and usage"}
    shortcut = {"name": "Ask a panel", "type": "message", "callback_id": SHORTCUT}
    scopes, events, features = [*REQUIRED_SCOPES, *OPTIONAL_SCOPES], list(_EVENTS), {}
    if agent:
        scopes.append(AGENT_SCOPE)
        events.append(STOPPED)
        features["agent_view"] = {"agent_description": _ABOUT}
    return dump_yaml(
        {
            "display_information": {
                "name": "Roundtable",
                "description": _ABOUT,
                "background_color": "#0f6b63",
            },
            "features": {
                "bot_user": {"display_name": "roundtable", "always_online": False},
                "app_home": {
                    "home_tab_enabled": True,
                    "messages_tab_enabled": True,
                    "messages_tab_read_only_enabled": False,
                },
                "shortcuts": [shortcut | {"description": "Have a panel discuss this message in its thread"}],
                "slash_commands": [
                    command | {"usage_hint": "TOPIC | help | panels | decisions | usage | stop", "should_escape": True}
                ],
                **features,
            },
            "oauth_config": {"scopes": {"bot": sorted(scopes)}},
            "settings": {
                "event_subscriptions": {**at("request_url"), "bot_events": sorted(events)},
                "interactivity": {"is_enabled": True, **at("request_url")},
                "org_deploy_enabled": False,
                "socket_mode_enabled": not url,
                "token_rotation_enabled": False,
            },
        }
    )


def creation_link(text: str) -> str:
    return f"https://api.slack.com/apps?new_app=1&manifest_yaml={quote(text, safe='')}"
