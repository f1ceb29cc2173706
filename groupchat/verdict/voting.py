"""The panel's vote: which options are on the ballot, and each voter's private choice among them."""

import random
import zlib
from collections.abc import Sequence

from groupchat import events as e
from groupchat.names import distinct, find
from groupchat.panel.derive import voters_of
from groupchat.speech import options as option_words
from groupchat.speech.options import LETTERS
from groupchat.state import Run
from groupchat.state.steps import Ask, Steps, answer_to
from groupchat.verdict import calls


def count(run: Run) -> e.Verdict | Steps | None:
    """The count, or the calls that it still needs. None if there is nothing to choose between, or no money to."""
    voters, key = voters_of(run.panel), run.key("options")
    if key not in run.work.answers and not run.setup.compared:
        asked = calls.options(run.panel, run.setup.options)
        return (Ask(key, "options", run.panel.moderator, *asked, followed_by=len(voters) + 1),)
    options = run.setup.compared or _options(run, answer_to(run, key) or "")
    if len(options) < 2:
        return None

    papers = {}
    for number, voter in enumerate(voters, 1):
        order = _shuffled(run, number, options)
        papers[key_for(run, f"ballot:{number}", order)] = (voter, order)
    if unasked := [(key, *paper) for key, paper in papers.items() if key not in run.work.answers]:
        return tuple(
            Ask(key, "ballot", voter, *calls.ballot(run, voter, order), followed_by=1) for key, voter, order in unasked
        )
    if all(answer_to(run, key) is None for key in papers):
        return None
    ballots = (
        calls.Vote.read(answer_to(run, key) or "").counted(voter.name, order) for key, (voter, order) in papers.items()
    )
    return e.Verdict(options=options, ballots=tuple(ballots), voters=run.panel.voters)


def key_for(run: Run, name: str, grounds: object) -> str:
    """A key that changes with `grounds`, so that a stored answer is never read against other options or votes."""
    return run.key(f"{name}:{zlib.crc32(ascii(grounds).encode()):08x}")


def _options(run: Run, answer: str) -> tuple[str, ...]:
    """The asker's come first, as they wrote them. Small models garble those, so the chair's copy is only a pointer."""
    listed = calls.Options.read(answer)
    topic, chairs, copied = run.opened.text, _distinct(listed.options), listed.asked
    asked = run.setup.options or _distinct(option_words.those_in(topic, (*copied, *chairs)))
    if len(asked) < 2:
        asked = option_words.names_to_choose_from(topic) or asked
    if len(asked) < 2:
        # A yes-or-no question, whose one course of action the chair may have put in its own words.
        own = asked or (copied if len(chairs) < 2 else ())
        return _distinct(
            [*(one for one in own if not any(option_words.is_named_in(one, each) for each in chairs)), *chairs]
        )
    named = {option: [own for own in asked if option_words.is_named_in(own, option)] for option in chairs}
    others = {option: names for option, names in named.items() if not find(option, asked)}
    # One that only rewords the asker's would split its vote. Several differ by their conditions.
    added = (option for option, names in others.items() if len(names) != 1 or list(others.values()).count(names) > 1)
    return _distinct([*asked, *added])


def _distinct(options: Sequence[str]) -> tuple[str, ...]:
    return distinct(options, key=lambda option: option.casefold().rstrip("."))[: len(LETTERS)]


def _shuffled(run: Run, voter: int, options: tuple[str, ...]) -> tuple[str, ...]:
    """Models favour the first option that they read, so each voter gets an order of its own."""
    return tuple(random.Random(f"{run.opened.seed}/{voter}").sample(options, len(options)))
