import pytest

from groupchat import Budget, Discussion, Models, Provider, Reason, Waiting
from groupchat.catalog import builtin_panels
from groupchat.panel.validation import warnings

each_panel = pytest.mark.parametrize("panel", builtin_panels(), ids=lambda panel: panel.name)


@each_panel
def test_it_draws_no_warning(panel):
    assert warnings(panel) == []


@each_panel
@pytest.mark.slow
@pytest.mark.local_model
@pytest.mark.xdist_group("local_model")
@pytest.mark.timeout(400)
async def test_it_runs_to_its_end_on_the_local_model(panel, local_model):
    """With short answers, and one round, or this would take minutes."""
    provider = Provider(base_url=local_model.base_url, profile="ollama", max_output_tokens=24, timeout_seconds=300)
    async with Models(local_model.model, provider) as models:
        discussion = Discussion(panel.model_copy(update={"max_turns": len(panel.agents)}), models)
        async for update in discussion.stream("Should our cafe open on Sundays?"):
            if isinstance(update, Waiting):
                discussion.reply("I would like to try it for a month.")
    done = discussion.transcript
    assert done.reason not in (Reason.FAILED, Reason.BUDGET), done.detail
    assert bool(done.closing) == (panel.closing != "none")
    assert 0 < done.tokens < Budget().tokens
