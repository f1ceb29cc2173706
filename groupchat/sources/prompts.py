"""The parts of a prompt that hold sources."""

from groupchat.prompting.context import Prompt, SourceFrames
from groupchat.prompting.frames import clip, frame
from groupchat.sources import calls as sources_calls
from groupchat.sources import portions
from groupchat.sources import words as sources_words
from groupchat.state import Run, State
from groupchat.state.steps import Ask, Excerpt


def source_frames(state: State, run: Run) -> SourceFrames:
    """A source that has been deleted since it was read is gone, and one that has come since is not here yet."""
    if run.reading.done is None:
        return SourceFrames()
    how = {read.id: read for read in run.reading.done.sources}
    frames, names = [], {}
    for source in portions.sources_of(state, run):
        if source.extracted and (read := how.get(source.id)) and read.read != "unread":
            got = portions.portion(state, run, source)
            text = sources_calls.NOTES + got.text if got.is_notes else got.text
            frames.append(frame("quoted", text, name=source.name, read=sources_calls.how_read(read)))
            if source.entry is not None:
                names[source.entry] = source.name
    if unread := [read for read in how.values() if read.read == "unread"]:
        frames.append(frame("quoted", sources_words.line(unread, (), has_tools=False)))
    return SourceFrames(tuple(frames), names)


def of_excerpt(state: State, run: Run, ask: Ask, excerpt: Excerpt, room: int) -> Prompt:
    """A description serves every later question, so only notes get this one, in at most `room` tokens."""
    task = frame("task", ask.task)
    if excerpt.picture:
        return Prompt(sources_calls.READER, (), task, picture=excerpt.picture)
    topic = frame("topic", clip(portions.questions(state, run), room))
    # As part of the task, because no other call shares it, and some providers charge to cache.
    return Prompt(
        f"{sources_calls.READER}\n\n{topic}",
        (),
        f"{frame('quoted', excerpt.text, name=excerpt.progress.name)}\n\n{task}",
    )
