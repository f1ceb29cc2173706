"""Small views for the tests to show."""


def plain(text):
    return {"type": "plain_text", "text": text}


def option(value):
    return {"text": plain(value.title()), "value": value}


def button(label, **more):
    return {"type": "button", "text": plain(label), **more}


def section(text, **more):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}, **more}


def field(name, kind="plain_text_input", block=None, **element):
    element = {"type": kind, "action_id": "value", **element}
    return {"type": "input", "block_id": name, "label": plain(name.title()), "element": element, **(block or {})}


def modal(*blocks, **more):
    return {"type": "modal", "title": plain("New panel"), "submit": plain("Save"), "blocks": list(blocks), **more}


def home(*blocks):
    return {"type": "home", "blocks": list(blocks)}


def entered(view):
    return {name: state["value"] for name, state in view["state"]["values"].items()}
