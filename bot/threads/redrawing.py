"""Keeps our earlier posts true: a card that a later verdict supersedes, and any that repeats words which have gone.

Both are found in one way, by drawing the posts from the log as it was and as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.poll import tally_words
from bot.poll.verdicts import advice_on
from bot.poll.words import unsealed
from bot.services import Services
from bot.slack import messages
from bot.slack import words as slack_words
from bot.slack.api import Json
from bot.slack.markup import linked, mrkdwn
from bot.slack.messages import CommandButton, Message
from bot.store.incoming import Advice
from bot.store.lease import Lease
from bot.threads import words
from groupchat import events as e
from groupchat import wording
from groupchat.host import RunSnapshot, Snapshot


@dataclass(frozen=True)
class _Post:
    text: str
    speaker: str = ""
    verdict: Advice | None = None
    """The verdict that it shows, with its question."""
    buttons: Sequence[Json] = ()
    superseded_by: str = ""
    """The name of the later verdict's post."""


def card_name(run: RunSnapshot) -> str:
    """Names the post of a run's closing. A run that was reopened can close a second time."""
    return f"closing-{run.number}-again" if run.was_reopened else f"closing-{run.number}"


def buttons_under(event: e.Sources | e.Closing, run: RunSnapshot) -> list[Json]:
    if isinstance(event, e.Sources):
        return [messages.button(event.offer, CommandButton(run.number, "read_all"))] if event.offer else []
    return [messages.button(slack_words.SHARE, CommandButton(run.number, "share"))] if event.verdict else []


def shared_text(shared: e.Shared, state: Snapshot) -> str:
    """Writes the verdict under the request that first put its question. A later one may have only said `continue`."""
    if (tally := state.tally) is None or tally.run != shared.run:
        return ""
    question = next((first for first in state.openings if first.id == tally.opened.question_id), tally.opened)
    return words.shared(e.author(shared), e.author(question), question.text, tally.closing.answer + tally.closing.note)


def _posts_in(log: Sequence[e.Event]) -> dict[str, _Post]:
    """Gives the posts that can repeat people's words, by name."""
    state, posts = Snapshot(), dict[str, _Post]()
    for index, event in enumerate(log):
        state = state.after([event])
        run, tally = state.run, state.tally
        match event:
            case e.Noted():
                posts[str(index)] = _Post(event.note)
            case e.Sources() if run:
                posts[str(index)] = _Post(event.text, buttons=buttons_under(event, run))
            case e.ToolEnded() if run:
                posts[str(index)] = _Post(wording.tool_call(event, run.said_with(event)))
            case e.PollClosed() if run and run.poll:
                posts[str(index)] = _Post(unsealed(run.poll))
            case e.Tabulated(is_news=True):
                posts[str(index)] = _Post(event.text, event.speaker)
            case e.Shared() if tally:
                posts[str(index)] = _Post(shared_text(event, state), tally.closing.speaker, advice_on(state, tally))
            case e.Closing() if run:
                name = card_name(run)
                verdict = advice_on(state, tally) if tally and event.verdict else None
                for earlier, post in posts.items():
                    if verdict and post.verdict and not post.superseded_by and post.verdict.has_same_question(verdict):
                        posts[earlier] = replace(post, buttons=(), superseded_by=name)
                posts[name] = _Post(event.text, event.speaker, verdict, buttons_under(event, run))
    return posts


async def redraw(services: Services, lease: Lease, before: Sequence[e.Event], after: Sequence[e.Event]) -> None:
    """Edits each post that differs between the two logs. An edit may lose a persona, so its mark names the speaker."""
    was, thread = _posts_in(before), lease.thread
    for name, post in _posts_in(after).items():
        if name not in was or (post.text, post.superseded_by) == (was[name].text, was[name].superseded_by):
            continue
        mark = mrkdwn(words.redrawn(post.speaker))
        if later := lease.posts.get(f"{post.superseded_by}.0"):
            link = linked(services.slack.link(thread.channel, later, thread.ts), tally_words.LATER_VERDICT)
            mark = tally_words.card_superseded(mrkdwn(post.speaker), link)
        parts = messages.markdown(post.text, *post.buttons)
        parts[:1] = [Message(mark, [messages.section(mark), *(parts[0].blocks if parts else ())])]
        posted = sorted({ts for key, ts in lease.posts.items() if key.startswith(f"{name}.")})
        parts += [Message(mark, [messages.context(mark)])] * (len(posted) - len(parts))
        for ts, part in zip(posted, parts, strict=False):
            await services.editor.edit(thread, ts, part)
