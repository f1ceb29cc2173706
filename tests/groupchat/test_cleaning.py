"""What is left of a model's reply: all that its speaker said, and a mark for anything else that is gone."""

import re
from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from groupchat.answers import streaming
from groupchat.answers import words as answers_words
from groupchat.answers.cleaning import Cleaned, clean, without_thinking
from groupchat.answers.scaffolding import Setting
from groupchat.answers.streaming import Draft
from groupchat.answers.structured import read_structured
from groupchat.events import Mark
from groupchat.markdown.fences import fenced
from groupchat.prompting.frames import frame

CRITIC = "It costs too much, and nobody has asked for it."
TASK = "You are PM. You answer for the date.\nYour turn."
OTHERS = ("Dev", "QA", "Critic", "QA Lead", "法务", "Dana")
PM = Setting("PM", OTHERS, TASK, (("Dana", "Ship?"), ("PM", "Soon."), ("Critic", CRITIC)), (CRITIC,))
CODE_PARSER = MarkdownIt("zero").enable(["fence", "code"])
seeded = settings(max_examples=250, derandomize=True, deadline=None, database=None)

PROSE = [
    "Split the work:\nDev: the migration.\nQA: the drill.\nIf it fails, do not ship.",
    "**Owners:**\n\n**Dev:** the migration.\n\nPM: the announcement.\n\n**QA:** the drill.",
    "## Next steps\nDev: the migration.\nQA Lead: the drill.",
    "分工如下：\n法务：审合同。",
    "- Dev: the migration\n- QA: the drill",
    "@Dev: can you size it?",
    "Strip the <think> tag before you log it. Then ship.",
    "Wrap it in <think> and </think>, then parse it.",
    "The parser fails on </think>. Fix that first.",
    "The prompt ends with </task>",
    "Close it with </task> and nothing else.\nThen send it.",
    "Models emit tags. <think> is one of them.",
    "<think> is the tag that we must strip.",
    "<think> and </think> enclose the reasoning.",
    "<think></think> blocks are common.",
    "<task> is the tag that directs the model.",
    "请删除<think>标签和</think>标签。",
    "Use `<think>` here. `</think>` there. And `x. <think>y</think>` too.",
    "The output looks like this:\n<think>\nplan\n</think>\nanswer",
    "Qwen writes <tool_call>{}</tool_call> in its text.",
    "If a < b and b > c, see [1] or [the docs](https://example.com).",
    "Here it is.\n<task>\nimport random\n</task>",
    "> <think>\n> hi\n> </think>\nThat is the log.",
    "<div>\n<p>Hello</p>\n</div>",
    "We must ship. " * 40 + "Really.",
    "Devs are busy: ask later.",
    "<title>Our prices are going up</title>",
    "<enabled>true</enabled>",
    "<note>\n<to>Ann and all the others</to>\n</note>",
    "<pragmatic> is not a tag that we use.",
    "Person: Maya\nDeadline: Friday",
    "Personally: I would wait.",
    "Agreed.\n\nBut not on Friday.",
]
CODE = [
    "```\n<think>\nplan\n</think>\n</task>\n```",
    '```xml\n<agent name="Dev">\nI agree.\n</agent>\n```',
    "~~~yaml\nPM: Ann\nDev: I\n~~~",
    '````\n```\n<tool_call>{"name": "x"}</tool_call>\n```\n````',
    "    Dev: I am code\n    </think>\n    PASS",
]


@pytest.mark.parametrize("text", PROSE + CODE)
def test_prose_and_code_come_through_whole(text):
    assert clean(text, PM) == Cleaned(text)


SCAFFOLDING = [
    "<think>\n§\n</think>\n\n{}",
    "<THINK>§ ``` </THINK>{}",
    "<think>They ask about </think> tags. §</think>\n{}",
    "<thought>§</thought>\n{}",
    "<seed:think>§</seed:think>{}",
    "<|think|>§<|/think|>{}",
    "[THINK]§[/THINK]{}",
    "◁think▷§◁/think▷{}",
    "<|channel|>analysis<|message|>§<|end|><|start|>assistant<|channel|>final<|message|>{}\n<|return|>",
    "<|channel>thought\n§<channel|>{}",
    "<|begin_of_thought|>§<|end_of_thought|>\n<|begin_of_solution|>\n{}\n<|end_of_solution|>",
    "<think>§</think><response>\n{}\n</response>",
    "<answer>\n{}\n</answer>",
    '<agent name="PM">\n{}\n</agent>',
    "<PM>\n{}\n</PM>",
    "PM:\n{}",
    "**PM**\n\n{}",
    f'<agent name="Critic">\n{CRITIC}\n</agent>\n\n{{}}',
    f'<agent name="Critic">\n{CRITIC}\n</agent>\n<agent name="PM">\n{{}}\n</agent>',
    '<person name="Dana">Ship?</person>\n{}',
    f'<agent name="Critic">\n{CRITIC}\n\n{{}}',
    f"Critic: {CRITIC}\n\n{{}}",
    f"{CRITIC}\n\n{{}}",
    f"<task>\n{TASK}\n</task>\n{{}}",
    "<task>You are PM. §</task>\n{}",
    f"{TASK}\n\n{{}}",
]
TAKEN_BACK = [
    '<agent name="PM">\nSoon.\n</agent>\n{}',
    "{}\n</think>",
    "{}</reasoning>\n\n",
    "</think>\n{}",
    "<response>{}\n[/THINK]\n</response>",
    "<task>\n{}\n</task>",
    "{}\n</agent>",
]
"""Only the rest of the reply shows what these are."""


MADE_UP = [
    "<pragmatic>{}</pragmatic>",
    "<pragmatic>\n{}\n</pragmatic>",
    "<my_view>\n{}",
    '<agent name="PM">\n<opinion>{}</opinion>\n</agent>',
    "Person: {}",
    "**Assistant:** {}",
    "Person: Ship?\nPM: {}",
]
"""What a small model makes up in place of its name."""


@pytest.mark.parametrize("around", MADE_UP)
def test_a_made_up_tag_or_label_is_never_shown(around):
    reply, draft = around.format("Ship in May."), Draft(PM)
    assert clean(reply, PM) == Cleaned("Ship in May.")
    previews = "".join(draft.feed(character)[0] for character in reply)
    assert not re.search("<|Person|Assistant", previews)


@pytest.mark.parametrize("said", ["Yes.", "PASS", "we should wait"])
def test_a_made_up_tag_goes_from_around_a_short_or_lower_case_turn(said):
    assert clean(f"<pragmatic> {said}</pragmatic>", PM) == Cleaned(said)


@pytest.mark.parametrize("reply", ["<note>Ship in May.</note>", "Person: Can we ship in May?"])
def test_a_draft_keeps_its_tags_and_labels_and_so_does_markup_that_was_asked_for(reply):
    assert clean(reply, Setting("Writer")) == Cleaned(reply)
    asked = Setting("PM", ("Person",), heard=(("Person", "Put it in <note> tags."),))
    assert clean(reply, asked).text == reply


@pytest.mark.parametrize("around", SCAFFOLDING + TAKEN_BACK + ["PM: {}", "**pm:** {}", "<response>{}</response>"])
def test_scaffolding_goes_without_a_mark(around):
    assert clean(around.format("Ship in May."), PM) == Cleaned("Ship in May.")


def test_a_reply_in_one_of_the_prompts_tags_is_not_taken_for_an_echo():
    assert clean("<task>Ship in May.</task>\nAsk legal first.", PM) == Cleaned("Ship in May.\nAsk legal first.")
    assert clean('<answer>"May", I say</answer>', PM) == Cleaned('"May", I say')


@pytest.mark.parametrize(
    ("reply", "kept", "mark"),
    [
        ("PM: Ship.\nDev: fine, dropped.", "Ship.", Mark.DIALOGUE),
        ("Ship.\n\n**Dev:** I agree.\nQA: Yes.", "Ship.", Mark.DIALOGUE),
        ("Ship.\nDana (CEO): Good point, I approve.", "Ship.", Mark.DIALOGUE),
        ("Ship.\n法务：我同意。", "Ship.", Mark.DIALOGUE),
        ('Ship.\n<agent name="Dev">\nYes.\n</agent>', "Ship.", Mark.DIALOGUE),
        ('<agent name="PM">Ship.</agent>\n<agent name="Dev">Yes.</agent>', "Ship.", Mark.DIALOGUE),
        ('<agent name="Dev">Never.</agent>\nShip.', "Ship.", Mark.DIALOGUE),
        ("Dev: Never.\nPM: Ship.", "Ship.", Mark.DIALOGUE),
        ("Person: We have no budget.\nPM: Ship.", "Ship.", Mark.DIALOGUE),
        ("Person: Ship?", "", Mark.ECHO),
        ("Ship.<|im_end|>\n<|im_start|>user\nThanks", "Ship.", Mark.DIALOGUE),
        ("Ship.\n<think>Or not?</think>\nIn May.", "Ship.\n\nIn May.", Mark.THINKING),
        ("Never.\n</think>\nShip.", "Ship.", Mark.THINKING),
        ("Hmm.</think>\n\nShip.", "Ship.", Mark.THINKING),
        ("analysisHmm.assistantfinal\nShip.", "Ship.", Mark.THINKING),
        ("<think>Hmm.</think> never.\n</think>\nShip.", "Ship.", Mark.THINKING),
        ("<task>You answer for the delay.</task>\nShip.", "Ship.", Mark.ECHO),
        ("<topic>Never.</topic>\nShip.", "Ship.", Mark.ECHO),
        ("Ship.\n<think>\nOr not", "Ship.", Mark.THINKING),
        (f'<agent name="Critic">{CRITIC}</agent>', "", Mark.ECHO),
    ],
)
def test_whatever_else_goes_is_marked(reply, kept, mark):
    assert clean(reply, PM) == Cleaned(kept, (mark,))


@pytest.mark.parametrize(
    "reply",
    [
        "Here is the plan.\nDev: the migration.\nQA: the drill.",
        "Dev: the migration.\nQA: the drill.",
        "Dev: I agree.",
        "It would go like this:\nDev: I refuse.",
        "Ship.\n\n**Dev**\n\nFine.",
        "Owners:\nDev: the migration.\n\nThat is all.\n\nQA: agreed.",
    ],
)
def test_lines_that_may_or_may_not_be_a_script_are_kept_and_credited_to_their_writer(reply):
    said = clean(reply, PM)
    assert said == Cleaned(reply, (Mark.OTHER_NAMES,)) and "all of this is PM's" in answers_words.note_under(
        reply, said.marks, "PM"
    )


@pytest.mark.parametrize(
    ("start", "unit", "kept"),
    [
        ("", "We must ship it. ", "We must ship it."),
        ("Two points. ", "We must ship it. ", "Two points. We must ship it."),
        ("Plan\n", "- Ship it\n- Test it\n", "Plan\n- Ship it\n- Test it"),
        ("", "我们必须发布。", "我们必须发布。"),
        ("It is ", "very ", "It is very"),
    ],
)
def test_a_loop_that_ran_to_the_limit_is_cut_after_its_first_round(start, unit, kept):
    assert clean(start + unit * 400 + unit[:3], PM, cut_short=True) == Cleaned(kept, (Mark.REPETITION,))


def test_a_loop_in_code_is_left_alone():
    code = "```\n" + "retry()\n" * 400
    assert clean(code, PM, cut_short=True) == Cleaned(code.rstrip(), (Mark.LENGTH,))


def test_thinking_that_ran_to_the_limit_leaves_nothing():
    assert clean("<think> the user wants", PM, cut_short=True).text == ""


def test_a_character_that_could_steer_a_terminal_leaves_a_sign():
    assert clean("a\x1b[2Jb\r\nc", PM).text == "a\ufffd[2Jb\nc"


def test_a_structured_answer_loses_its_thinking_and_keeps_the_tags_that_it_speaks_of():
    answer = '{"note": "Done.</think>", "more": "It has a <think> tag."}'
    assert without_thinking(f"<thought>{{}}</thought>\n{answer}") == without_thinking(answer) == answer


@pytest.mark.parametrize(
    "reply",
    [
        '{"a": [{"b": "B"}]}\n</think>',
        '```json\n{"a": [{"b": "B"}]}\n```\n</think>\nI hope that helps.',
        '{"c": "It ends. </think> Then", "a": [{"b": "B"}]}',
        'Or {"a": 1}?\n</think>\n{"a": [{"b": "B"}]}',
        '{"a": 1}\n</think>\n{"a": [{"b": "B"}]}',
    ],
)
def test_a_structured_answer_is_not_lost_to_a_closing_marker_alone(reply):
    found = read_structured(without_thinking(reply))
    assert found.exact and found.value["a"] == [{"b": "B"}]


words_of_prose = st.text("abcdefghij ÄéЖ中,.!?'-()0123456789", min_size=1, max_size=60).map(lambda text: f"So {text}.")
anything = st.lists(st.sampled_from([*PROSE, *OTHERS, ": I ", "\n", "<think>", "</think>", "</agent>", "PM: ", " "]))
fenced_anything = anything.map(lambda parts: fenced("".join(parts[:12])))
ordinary = st.lists(st.sampled_from(PROSE + CODE) | words_of_prose | fenced_anything, min_size=1, max_size=5)


def joined(parts):
    return "\n\n".join(parts)


@seeded
@given(ordinary.map(joined))
def test_any_mix_of_prose_and_code_is_unchanged(text):
    assert clean(text, PM) == Cleaned(text)


@seeded
@given(st.sampled_from(SCAFFOLDING), ordinary.map(joined))
def test_and_so_it_is_inside_any_scaffolding(around, text):
    assert clean(around.format(f"Well.\n\n{text}\n\nFine."), PM) == Cleaned(f"Well.\n\n{text}\n\nFine.")


pieces = [*PROSE[:8], *CODE[:2], "\n", "\r\n", "\u2028", " ", "Ship.", "Dev: ", "**QA:** ", "I agree.", "PM: ", "```\n"]
pieces += ["<think>", "</think>", '<agent name="Dev">', "</agent>", "<task>", "</task>", "<response>", CRITIC, "PASS"]
wild = st.lists(st.sampled_from(pieces), max_size=10).map("".join)


def streamed(text, cuts):
    """What a reader has before them after each chunk, and at the end."""
    draft, shown = Draft(PM), [""]
    for start, end in pairwise([0, *sorted(cut % (len(text) + 1) for cut in cuts), len(text)]):
        new, replaces = draft.feed(text[start:end])
        shown.append(new if replaces else shown[-1] + new)
    new, replaces = draft.finish(clean(text, PM).text)
    return [*shown, new if replaces else shown[-1] + new]


chunkings = st.lists(st.integers(0, 500), max_size=40) | st.just(range(200))


@seeded
@given(wild, chunkings)
def test_what_a_reader_ends_up_with_does_not_depend_on_the_chunks(text, cuts):
    assert streamed(text, cuts)[-1] == streamed(text, [])[-1] == clean(text, PM).text


@seeded
@given(
    st.sampled_from(["{}", *SCAFFOLDING]),
    st.sampled_from(["", "\nDev: I say §.", "\n**QA Lead:** Yes, I say §", '\n<agent name="QA">§', "\n<think>§"]),
    chunkings,
)
def test_a_stream_never_shows_thinking_an_echo_or_anothers_lines(around, tail, cuts):
    for shown in streamed(around.format("Ship in May, if 1 < 2.") + tail, cuts):
        assert "Ship in May, if 1 < 2.".startswith(shown)


def test_a_stream_shows_words_as_they_come_and_takes_back_thinking_that_had_no_opening_tag():
    draft = Draft(PM)
    chunks = ("Hmm,", " well.", "</think>\nMay", " it", " is.")
    assert list(map(draft.feed, chunks)) == [
        ("Hmm,", False),
        (" well.", False),
        ("May", True),
        (" it", False),
        (" is.", False),
    ]


@seeded
@given(st.tuples(wild, st.sampled_from(["\nDev: I agree.", "\n\n**QA:** I agree."]), wild).map("".join))
@example("Dev: I agree.\nQA: I do too.")
@example("```\n```\u2028\n```\nDev: I agree.")
def test_no_text_passes_as_another_speaker(reply):
    said = clean(reply, PM)
    posted = said.text + answers_words.note_under(said.text, said.marks, "PM")
    assert re.findall(r"</?(?:agent|person|task)\b", frame("agent", posted, name="PM")) == ["<agent", "</agent"]
    paragraphs = (token.content for token in CODE_PARSER.parse(posted) if token.children)
    if any(re.search(r"(?m)^ *(?:Dev:|\*\*QA:\*\*) +I agree", text) for text in paragraphs):
        assert "all of this is PM's" in posted


@seeded
@given(wild)
def test_words_go_without_a_mark_only_from_before_the_reply(reply):
    """What is kept ends with the last word that was written, unless a mark says otherwise."""
    said = clean(f"{reply}\nLast word.", PM)
    assert said.text.endswith("Last word.") or said.marks or (not said.text and "<think>" in reply)


def test_previews_of_a_very_long_reply_clean_about_ten_times_its_length(monkeypatch):
    cleaned = []
    monkeypatch.setattr(streaming, "clean", lambda text, *_, **__: cleaned.append(len(text)) or clean("A", PM))
    draft = Draft(PM)
    for _ in range(6500):
        draft.feed("A line of 20 chars.\n")
    assert 130_000 < sum(cleaned) < 12 * 130_000
