"""The lowest versions that pyproject.toml allows, installed with every extra and run outside the checkout."""

import re
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from benchmarks.peers.entrants import UV
from tests.support import helpdesk
from tests.support.documents import pdf
from tests.support.verdicts import OFFSITE, script_verdicts
from tests.support.world import ROOT, Program, clean_environment

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600), pytest.mark.xdist_group("lowest")]


def uv(*arguments):
    return subprocess.run([UV, *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lowest")
    uv("venv", "--quiet", "--python", sys.executable, folder / "venv")
    uv("build", "--quiet", "--wheel", "--out-dir", folder)
    install = ("pip", "install", "--quiet", "--python", folder / "venv")
    uv(*install, "--resolution", "lowest-direct", "--all-extras", "--requirement", "pyproject.toml")
    uv(*install, "--no-deps", next(folder.glob("*.whl")))
    return folder / "venv" / "bin" / "python"


def test_each_lower_bound_is_a_version_that_can_be_installed_with_the_others(python):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = re.findall(r"(?m)^(\S+)==(\S+)$", uv("pip", "freeze", "--python", python))
    installed = {canonicalize_name(name): Version(version) for name, version in listed}
    higher = {}
    for requirement in map(Requirement, sum(project["optional-dependencies"].values(), project["dependencies"])):
        [lowest] = (Version(each.version) for each in requirement.specifier if each.operator in (">=", "=="))
        if (version := installed[canonicalize_name(requirement.name)]) != lowest:
            higher[requirement.name] = version
    assert higher == {}


async def test_the_bot_reads_files_and_reaches_a_verdict(python, world):
    world.write({**OFFSITE, "table": True})
    bot = await Program.start("serve", cwd=world.folder, env=world.environment(), python=python)
    world.programs.append(bot)
    await bot.prints("Ready on")
    script_verdicts(world.model, "Alder", options=helpdesk.OPTIONS, table=helpdesk.table())
    terms = ("terms.pdf", pdf("Notice is ninety days."), "application/pdf")
    talk = world.mention(helpdesk.QUESTION, files=[*helpdesk.FILES, terms])
    await talk.ends()
    assert "| Alder | 73,340 | ✓ |" in talk.turns[-1][1] and "Notice is ninety days." in world.model.calls[-1].prompt
    assert "Traceback" not in bot.output


async def test_an_anthropic_key_alone_runs_a_discussion_in_the_terminal(python, claude, tmp_path):
    claude.respond = lambda call: f"Idea {len(claude.calls)} is {'new ' * len(claude.calls)}."
    env = clean_environment(tmp_path, ANTHROPIC_API_KEY=claude.key, ANTHROPIC_BASE_URL=claude.url)
    asking = await Program.start("ask", "Names?", "--panel", "brainstorm", cwd=tmp_path, env=env, python=python)
    assert await asking.exit_status(timeout=120) == 0, asking.output
    assert "claude-haiku-5-5" in asking.output and "Idea 3 is new" in asking.output
