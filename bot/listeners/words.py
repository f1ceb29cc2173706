"""What the bot says in reply to its slash command and its shortcut, and the labels of the shortcut's form."""

from bot.slack.words import kept

NOT_IN_THAT_CONVERSATION = "I cannot read that conversation. Paste the message into a direct message to me."
ASK, WHICH_PANEL, YOUR_QUESTION = "Ask", "Panel", "Your question"
PANEL_IS_GONE = "That panel has been deleted, or cannot run any more. Choose another."
OR_THE_MESSAGE = "Leave it empty to discuss the message itself."


def invite_me(me: str, text: str = "") -> str:
    return f"I am not in this channel. Type `/invite @{me}` there, and try again.{kept(text)}"
