"""What code makes of a question that is put to a poll."""

import pytest

from groupchat import Person
from groupchat.poll.asking import deadline_in
from groupchat.speech.options import options_in
from groupchat.steering.commands import read_command


@pytest.mark.parametrize(
    ("topic", "options"),
    [
        ("Leipzig, Poznan or Brno? Rent is 1.10M or less.", ("Leipzig", "Poznan", "Brno")),
        ("We must move. Should we use Postgres or MySQL for billing?", ("Postgres", "MySQL")),
        ("The new repo: tabs or spaces?", ("tabs", "spaces")),
        ("Łódź, Kraków or Gdańsk", ("Łódź", "Kraków", "Gdańsk")),
        ("Should we open on Sundays?\n- It costs 5k\n- Staff agree", ("Yes", "No")),
        ("Which name?\n• Alder\n• Birch bark", ("Alder", "Birch bark")),
        ("Should we pick Acme or wait?", ()),
        ("What should we call it?", ()),
    ],
)
def test_options_are_found_with_no_model(topic, options):
    assert options_in(topic) == options


@pytest.mark.parametrize(
    ("topic", "deadline"),
    [
        ("Oslo? @Lee needs to weigh in by Thursday 17:00, privately.", "Thursday 17:00"),
        ("By 5pm on Friday I want to hear from @Lee: Oslo?", "5pm on Friday"),
        ("Ask @Lee within 2 days", "in 2 days"),
        ("Ask @Lee by 14 March 9:30 CET, please", "14 March 9:30 CET"),
        ("Ask @Lee whether we can ship by Friday", ""),
        ("Can we ship by Friday? Ask @Lee.", ""),
        ("@Lee should rank them by cost", ""),
        ("Have @Lee go by market size", ""),
    ],
)
def test_a_deadline_counts_only_where_it_is_the_peoples(topic, deadline):
    assert deadline_in(topic, [Person(id="U1", name="Lee")]) == deadline


@pytest.mark.parametrize(
    "text", ["poll results look odd, what now?", "outcome of the pilot was poor", "polling or push?"]
)
def test_a_topic_that_starts_with_a_commands_word_is_a_topic(text):
    assert read_command(text) is None
