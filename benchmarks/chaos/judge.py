"""The guarantees, as checks on one discussion's evidence.

Every answer of the model is a numbered line of its own, so a post can be traced to the call that wrote it, and that
call's prompt says which turns had come before.
"""

import re
from collections import Counter
from itertools import pairwise

from benchmarks.chaos import audit
from benchmarks.chaos.evidence import Evidence, Outcome, Post
from benchmarks.chaos.violations import Findings, Kind, Violation
from bot.threads.words import KEPT_CRASHING
from groupchat import events as e
from groupchat.wording import ENDINGS

POST_WINDOW = 2
"""Seconds after a stop in which a post that was admitted before it may appear: one to be sent, and one to arrive."""

_DETAIL = re.compile(r"Detail \d+-\d+\.")
_POINT = re.compile(r"Point \d+\.")
_ANSWER = re.compile(r"(?:Point|Summary) \d+\.")


def violations(case: Evidence) -> list[Violation]:
    checks = (_turns, _parts, _continuity, _duplicates, _remarks, _files, _stop, _late_posts, _ending, _outage, _keys)
    return [Violation(kind, case.thread, detail) for check in (*checks, audit.charges) for kind, detail in check(case)]


def tally(case: Evidence) -> Counter[str]:
    """What was done, and what fell in a window that cannot be closed."""
    stop, ended = case.stored.stop, _ended(case)
    since = stop.at if stop else float("inf")
    turns = [post for post in _spoken(case) if not post.deleted and _ANSWER.search(post.text)]
    return audit.tally(case) + Counter(
        {
            "turns and closings in threads": len(turns),
            "model calls": len(case.calls),
            "replies acked": sum(remark.text != "stop" and remark.acked is not None for remark in case.remarks),
            "replies logged": sum(isinstance(event, e.Said) for event in case.stored.log),
            "stops stored": int(stop is not None),
            "takeovers": case.stored.takeovers,
            "duplicates deleted": sum(post.deleted for post in case.posts),
            "calls admitted before a stop that arrived after it": (
                0 if any(_stop(case)) else sum(call.at > since for call in case.calls)
            ),
            "posts admitted before a stop that appeared after it": sum(
                post.at > since for post in _spoken(case) if not _is_late(case, post)
            ),
            "stops that took over 5 s to end the run": int(ended is not None and ended.at > since + 5),
            "runs that failed after three takeovers in a row": int(ended is not None and ended.detail == KEPT_CRASHING),
            "files read": sum(isinstance(event, e.Extracted) and not event.problem for event in case.stored.log),
            f"ended: {ended.reason if ended else 'never'}": 1,
        }
    )


def _ended(case: Evidence) -> e.Ended | None:
    return next((event for event in case.stored.log if isinstance(event, e.Ended)), None)


def _shown(case: Evidence, pattern: re.Pattern[str] = _ANSWER) -> list[str]:
    return [found[0] for post in _spoken(case) if not post.deleted and (found := pattern.search(post.text))]


def _spoken(case: Evidence) -> list[Post]:
    """Every part of a turn or a closing that was ever posted. A decision repeats the closing's reasons."""
    posts = (post for post in case.posts if not post.name.startswith("decision-"))
    return [post for post in posts if _ANSWER.search(post.text) or _DETAIL.search(post.text)]


def _turns(case: Evidence) -> Findings:
    """The thread against the log."""
    shown, ended = _shown(case), _ended(case)
    texts = (event.text for event in case.stored.log if isinstance(event, e.Turn | e.Closing))
    released = [found[0] if (found := _ANSWER.search(text)) else text for text in texts]
    owed = released[:-1] if ended and ended.withheld else released
    for turn in owed:
        if turn not in shown:
            yield Kind.TURN_LOST, f"{turn} was released and is not in the thread"
    for turn, count in Counter(shown).items():
        if count > 1:
            yield Kind.TURN_REPEATED, f"{turn} is in the thread {count} times"
        if turn not in released:
            yield Kind.STRAY_TURN, f"{turn} is in the thread and was never released"
    if [turn for turn in dict.fromkeys(shown) if turn in released] != [turn for turn in released if turn in shown]:
        yield Kind.OUT_OF_ORDER, f"the thread has {shown} and the log {released}"


def _parts(case: Evidence) -> Findings:
    """A long turn is there whole and in order. Only a stop may cut one short, and only the last."""
    turns, ended = [event.text for event in case.stored.log if isinstance(event, e.Turn)], _ended(case)
    released = _DETAIL.findall(" ".join(turns))
    shown = _DETAIL.findall(" ".join(post.text for post in case.posts if not post.deleted))
    owed = _DETAIL.findall(" ".join(turns[:-1])) if ended and ended.reason is e.Reason.STOPPED else released
    if shown != released[: len(shown)]:
        yield Kind.OUT_OF_ORDER, "the parts of a long turn are not as they were written"
    elif len(shown) < len(owed):
        yield Kind.TURN_LOST, f"a long turn lacks {owed[len(shown)]} and what follows"


def _continuity(case: Evidence) -> Findings:
    """The thread against the model's record, which does not rely on the log's turns."""
    shown = list(dict.fromkeys(_shown(case, _POINT)))
    prompts = {call.answer: call.prompt for call in case.calls if call.outcome is Outcome.ANSWERED}
    panel = next((event.setup.panel for event in case.stored.log if isinstance(event, e.Opened)), None)
    openings = len(panel.agents) if panel and panel.opening == "blind" else 0
    for place, turn in enumerate(shown):
        if turn not in prompts:
            yield Kind.STRAY_TURN, f"{turn} is no answer that the model finished for this discussion"
            continue
        seen = _POINT.findall(prompts[turn])
        if missing := [earlier for earlier in seen if earlier not in shown]:
            yield Kind.TURN_LOST, f"{turn} answers {missing}, which the thread lacks"
        elif seen != shown[: min(place, len(seen)) if place < openings else place]:
            yield Kind.OUT_OF_ORDER, f"{turn} was written after {seen} and stands after {shown[:place]}"


def _duplicates(case: Evidence) -> Findings:
    for name in dict.fromkeys(post.name for post in case.posts):
        copies = [post for post in case.posts if post.name == name]
        if sum(not post.deleted for post in copies) > 1:
            yield Kind.TURN_REPEATED, f"post {name} is in the thread more than once"
        if len(copies) > 1 and not _overtaken(case, copies[0]):
            yield Kind.BLIND_REPOST, f"post {name} was sent {len(copies)} times"


def _overtaken(case: Evidence, first: Post) -> bool:
    """The one excuse for a duplicate, even a deleted one: no copy was there yet when a successor was due to look."""
    announced = (each for each in case.stored.announcements if each.name == first.name)
    return any(old.fence != new.fence and old.until < first.at for old, new in pairwise(announced))


def _remarks(case: Evidence) -> Findings:
    ended, stop = _ended(case), case.stored.stop
    over = min(ended.at if ended else float("inf"), stop.at if stop else float("inf"))
    stopped = ended is not None and ended.reason is e.Reason.STOPPED
    logged = Counter(event.id for event in case.stored.log if isinstance(event, e.Said))
    for remark in case.remarks:
        if logged[remark.ts] > 1:
            yield Kind.REPLY_REPEATED, remark.text
        if remark.acked is None:
            continue
        if remark.text == "stop":
            if not stopped and not (ended and ended.at < remark.acked):
                yield Kind.STOP_LOST, f"the stop at {remark.ts}"
            continue
        heard = logged[remark.ts] or any(remark.text in call.prompt for call in case.calls)
        # A reply that came before the mention did is read from the thread, and may then queue behind a stop.
        never_began = stopped and not case.calls
        if not heard and remark.acked < over and not never_began and not _stop_went_first(case, remark.ts):
            yield Kind.REPLY_LOST, remark.text


def _stop_went_first(case: Evidence, ts: str) -> bool:
    """A stop may pass a reply in the inbox. No call or turn may, so after one of those the reply had been read."""
    arrived, ended = case.stored.arrivals.get(ts), _ended(case)
    if arrived is None or ended is None or ended.reason is not e.Reason.STOPPED:
        return False
    return not any(isinstance(event, e.CallStarted | e.Turn | e.Closing) for event in case.stored.log[arrived:])


def _files(case: Evidence) -> Findings:
    for words, content in case.files.items():
        for call in case.calls:
            if call.speaker and words in call.prompt and content not in call.prompt:
                yield Kind.FILE_LOST, f"{call.answer} was written with {words!r} and without its file"


def _stop(case: Evidence) -> Findings:
    """No call is admitted after the stop, and the model got none beyond those that were admitted."""
    if (stop := case.stored.stop) is None:
        return
    log = case.stored.log
    for event in log[stop.log_length :]:
        if isinstance(event, e.CallStarted):
            yield Kind.CALL_AFTER_STOP, f"call {event.call} was admitted after it"
    started = (event for event in log[: stop.log_length] if isinstance(event, e.CallStarted))
    admitted = Counter("" if e.CALL_KINDS[event.purpose].sees == "message" else event.speaker for event in started)
    for call in case.calls:
        admitted[call.speaker] -= 1
        if call.at > stop.at and admitted[call.speaker] < 0:
            yield Kind.CALL_AFTER_STOP, f"{call.speaker} was called {call.at - stop.at:.3f} s after it, unadmitted"


def _is_late(case: Evidence, post: Post) -> bool:
    """A worker that froze between its last check and its send has the window again once it thaws."""
    stop = case.stored.stop
    if stop is None or _ended(case) in case.stored.log[: stop.log_length]:
        return False
    thaws = [until for since, until in case.freezes if since < stop.at + POST_WINDOW and until < post.at]
    return post.at > max([stop.at, *thaws]) + POST_WINDOW


def _late_posts(case: Evidence) -> Findings:
    for post in _spoken(case):
        if case.stored.stop and _is_late(case, post):
            yield Kind.POST_AFTER_STOP, f"post {post.name} came {post.at - case.stored.stop.at:.1f} s after it"


def _outage(case: Evidence) -> Findings:
    """A run may fail for broken answers or dead workers, and never on a refusal that waiting would have cured."""
    ended = _ended(case)
    if ended and ended.reason is e.Reason.FAILED and ended.detail != KEPT_CRASHING:
        last_outcomes = {call.speaker: call.outcome for call in case.calls if call.speaker}
        if Outcome.REFUSED in last_outcomes.values():
            yield Kind.FAILED_IN_OUTAGE, ended.detail


def _ending(case: Evidence) -> Findings:
    log = case.stored.log
    endings = [event for event in log if isinstance(event, e.Ended)]
    statuses = [post for post in case.posts if post.name.startswith("status-") and not post.deleted]
    if len(endings) != 1:
        yield Kind.NO_ENDING, f"the log has {len(endings)} endings"
        return
    if not statuses or f"Ended: {ENDINGS[endings[0].reason]}" not in statuses[0].text or statuses[0].has_buttons:
        yield Kind.STALE_STATUS, f"it ended as {endings[0].reason} and its status is {statuses}"
    if any(isinstance(event, e.Turn | e.Closing) for event in log[log.index(endings[0]) :]):
        yield Kind.STRAY_TURN, "a turn was released after the end"


def _keys(case: Evidence) -> Findings:
    for key in case.lasting_keys:
        yield Kind.NO_EXPIRY, key
