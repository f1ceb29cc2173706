"""The load benchmark counts what it says that it does, and notices work that was not done. Nothing is timed."""

import pstats

import pytest

from benchmarks.load import scenarios
from benchmarks.load.discussion import Discussion
from benchmarks.load.model import Model
from benchmarks.load.rig import Rig, Subject, Usage, open_rig
from benchmarks.load.traffic import Traffic
from benchmarks.load.workers import Unfinished, unpack


async def test_a_script_or_a_pipeline_is_one_round_trip_and_a_scripts_commands_are_counted_apart(redis_server):
    source = "redis.call('GET', KEYS[1]) -- \"café\"\nreturn redis.call('TIME')"
    usage = Usage(traffic=Traffic())
    with redis_server.client() as meter, redis_server.client() as client:
        meter.ping()
        digest = client.script_load(source)
        async with Rig(None, None, redis_server, meter, []).metered(usage, profiled=False):
            client.eval(source, 1, "roundtable:T1:{C1:1.5}:meta")
            client.evalsha(digest, 1, "roundtable:T1:{C2:2.5}:meta")
            client.pipeline(transaction=False).get("roundtable:T1:due").get("roundtable:T1:due").execute()

    script = f"script {digest[:7]} {{*:*}}:meta"
    assert usage.round_trips == 3
    assert usage.traffic.sent == {script: 2, "GET due": 2}
    assert usage.traffic.inside == {script: {"GET": 2, "TIME": 2}}


def test_a_revision_that_does_not_exist_is_named(tmp_path):
    with pytest.raises(Unfinished, match=r"no-such-revision.*--alone"):
        unpack("no-such-revision", tmp_path)


@pytest.mark.slow
async def test_the_source_that_is_named_is_the_one_that_runs(tmp_path, capsys):
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot" / "__init__.py").write_text("raise SystemExit('Another revision.')")
    with pytest.raises(Unfinished, match="did not start"):
        await scenarios.memory(Subject("other", tmp_path), scenarios.Sizes(crowd=1))
    assert "Another revision." in capsys.readouterr().err


@pytest.mark.slow
async def test_a_thread_that_lacks_a_turn_is_refused_and_the_profile_holds_only_the_work(tmp_path):
    async with open_rig(Subject("Today", profile=tmp_path / "profile"), Model(0, 50, 3), 2, 1) as rig:
        discussion, usage = Discussion(rig, 1), Usage()
        async with rig.metered(usage):
            await discussion.start_and_hold()
            assert discussion.is_waiting
            await discussion.let_finish()
            await discussion.follow_up()
        discussion.verify(3)
        [channel] = rig.watchers
        place = rig.slack.workspace.channels[channel]
        rig.slack.workspace.remove(place, next(ts for ts, post in place.messages.items() if post.get("username")))
        with pytest.raises(Unfinished):
            discussion.verify(3)

    functions = {name for _, _, name in pstats.Stats(str(tmp_path / "profile")).stats}
    assert "next_steps" in functions and "load_settings" not in functions
    assert usage.cpu_seconds > 0 and not discussion.is_waiting
