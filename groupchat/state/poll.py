"""A sealed poll and its answers. It is part of the fold, so it decides nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from groupchat import events as e
from groupchat.names import canonical


@dataclass(frozen=True)
class Poll:
    """A poll is open until it is closed, or until its run ends. One that ended in that way is never unsealed."""

    opened: e.PollOpened
    sealed: Mapping[str, e.PollAnswered] = field(default_factory=dict, repr=False)
    """Each person's latest answer, by their id. Only its own author may be shown one. All else reads `answers`."""
    is_open: bool = True
    is_reminded: bool = False
    closed: e.PollClosed | None = None

    @property
    def answers(self) -> tuple[e.PollAnswered, ...]:
        """There are none until it has closed. They are in order of name, so that no answer gains by being first."""
        return tuple(sorted(self.sealed.values(), key=lambda one: canonical(e.author(one)))) if self.closed else ()

    @property
    def silent(self) -> tuple[e.Person, ...]:
        """Who was asked and has not answered."""
        return tuple(person for person in self.opened.asked if person.id not in self.sealed)

    @property
    def count(self) -> dict[str, list[e.Person]]:
        """Who chose each option, the most chosen first. People's own options count as one if they are spelt alike."""
        count: dict[str, list[e.Person]] = {option: [] for option in self.opened.options}
        spellings = {canonical(option): option for option in count}
        for answer in self.answers:
            choice = (
                answer.choice
                if answer.choice in count
                else spellings.setdefault(canonical(answer.choice), answer.choice)
            )
            count.setdefault(choice, []).extend(filter(None, [answer.by]))
        return dict(sorted(count.items(), key=lambda item: -len(item[1])))

    def after(self, event: e.Event) -> "Poll":
        match event:
            case e.PollAnswered(by=e.Person(id=person)):
                return replace(self, sealed={**self.sealed, person: event})
            case e.Reminded():
                return replace(self, is_reminded=True)
            case e.PollClosed():
                return replace(self, is_open=False, closed=event)
            case e.Ended():
                return replace(self, is_open=False, sealed={})
        return self

    def as_text(self) -> str:
        """Gives the count as the panel reads it."""
        lines = [f"{choice}: {len(people)}" for choice, people in self.count.items() if self.answers]
        if self.silent:
            lines.append(f"No answer from: {', '.join(person.name for person in self.silent)}")
        return "\n".join(("The poll has closed. Nobody saw another's answer before that.", *lines))


def fields_of(answer: e.PollAnswered) -> dict[str, str]:
    """Gives what was filled in, by its title. Each is one line, so that none can pass for another."""
    fields = {"Choice": answer.choice, "How sure": answer.confidence, "Reason": answer.reason}
    fields["Others may not know"] = answer.knows
    return {title: " ".join(text.split()) for title, text in fields.items() if text}
