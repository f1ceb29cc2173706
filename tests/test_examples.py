"""Each program in `examples/` runs as its docstring says, and does what it is there to show."""

import asyncio
import json
import sys

import pytest

from tests.support.scripted_model import ScriptedModel
from tests.support.world import ROOT, clean_environment, speaker


@pytest.fixture
async def model():
    async with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def example(model, tmp_path):
    async def run(name, *arguments):
        env = clean_environment(tmp_path, OPENAI_BASE_URL=model.url, ROUNDTABLE_MODEL="scripted")
        command = (sys.executable, ROOT / "examples" / f"{name}.py", *arguments)
        process = await asyncio.create_subprocess_exec(*command, cwd=tmp_path, env=env, stdout=-1, stderr=-1)
        output, errors = await process.communicate()
        return process.returncode, output.decode(), errors.decode()

    return run


def test_each_example_has_a_test():
    assert [path.stem for path in (ROOT / "examples").glob("*.py") if f"test_{path.stem}" not in globals()] == []


@pytest.mark.slow
async def test_brainstorm(example, model):
    model.script("Open at five.", "Nobody is awake.", "Deliver.", "We have no van.", "Deliver by bike.", "Try a bike.")
    status, output, errors = await example("brainstorm")
    assert (status, errors) == (0, "") and "Chair: Try a bike." in output and "Ended: chooser" in output
    assert list(map(speaker, model.calls)) == ["Inventor", "Critic", "Inventor", "Critic", "Editor", "Chair"]


@pytest.mark.slow
async def test_coding_graph(example, model):
    wrong, broken, right = (f"```python\n{code}\n```" for code in ("6 * 8", "print(6 * seven)", "print(6 * 7)"))
    model.script("Multiply.", wrong, "REVISION NEEDED: it is 7.", broken, "APPROVED", right, "APPROVED", "It is that.")
    status, output, errors = await example("coding_graph", "What is six times seven?")
    assert (status, errors) == (0, "") and "Ended: condition" in output
    assert output.count("Runner:") == 2 and output.index("NameError") < output.index("\n42\n")


@pytest.mark.slow
async def test_requirements_document(example, model):
    model.script("# Reset\n\nMake it easy.", "REVISION NEEDED: number them.", "# Reset\n\n1. Send a link.", "APPROVED")
    assert await example("requirements_document") == (0, "# Reset\n\n1. Send a link.\n", "")


@pytest.mark.slow
async def test_typed_decision(example, model):
    decision = {"action": "negotiate", "yearly_cost": 4320.0, "risks": ["A term of three years"]}
    answers = {"options": {"options": ["Sign", "Negotiate"]}, "ballot": {"choice": "A"}, "Decision": decision}
    model.respond = lambda call: json.dumps(answers.get(call.schema, {})) if call.schema else f"{len(model.calls)}."
    status, output, errors = await example("typed_decision")
    assert (status, json.loads(output), errors) == (0, decision, "")
    assert all("9 euros for each employee" in call.prompt and "40 people" in call.prompt for call in model.calls)
    status, _, errors = await example("typed_decision", "missing.pdf")
    assert status == 1 and "missing.pdf" in errors and "Traceback" not in errors
