"""Other tests prove that a call did not happen by this server's failing, so it must fail."""

import pytest

from tests.groupchat.models.calls import failure_of, request
from tests.support.scripted_model import ScriptedModel


async def test_a_call_that_was_not_scripted_fails_the_test():
    with pytest.raises(AssertionError, match="1 unexpected"):
        async with ScriptedModel() as model:
            await failure_of(model.models())


async def test_an_error_in_respond_fails_the_test():
    with pytest.raises(ZeroDivisionError):
        async with ScriptedModel() as model:
            model.respond = lambda call: 1 / 0
            await failure_of(model.models())


async def test_the_script_comes_before_respond(model):
    async def respond(call):
        return call.system

    model.respond = respond
    model.script("First")
    models = model.models()
    assert [(await models.complete(request())).text for _ in range(2)] == ["First", "Rules."]
