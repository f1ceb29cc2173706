# Needs only Python 3.11+ and make. uv does the rest, and is fetched into .tools/ if it is missing.

PYTHON ?= python3
UV ?= $(or $(shell command -v uv 2>/dev/null),.tools/bin/uv)
GET_UV := $(filter .tools/bin/uv,$(UV))

.PHONY: run test test-slow lint docs

# Serves Slack if SLACK_BOT_TOKEN is set, in the environment or in .env, and opens the playground if not.
# It installs the anthropic extra, so that either maker's key is enough. EXTRAS="azure otel" installs those too.
run: $(GET_UV)
	@"$(UV)" run --frozen --no-dev $(addprefix --extra ,anthropic $(EXTRAS)) roundtable

# The tests start Python many times, so they keep its bytecode even where the environment says not to.
# Plugins are named because pytest would otherwise recompile every installed package that offers one.
PYTEST = PYTHONDONTWRITEBYTECODE= "$(UV)" run --frozen pytest --dist loadgroup \
	--disable-plugin-autoload -p asyncio -p hypothesispytest -p timeout -p xdist

# End-to-end tests wait for about half of their time, so four workers keep two cores busy.
test: $(GET_UV)
	$(PYTEST) -n 4 -m "not slow" $(ARGS)

# What waits in real time or needs a heavy part: see CONTRIBUTING.md.
test-slow: $(GET_UV)
	$(PYTEST) -n 3 -m slow $(ARGS)

# bench-peers, -figures, -extraction, -decisions, -sources, -readers, -first_run, -load and -chaos: see docs/benchmarks.md.
bench-%: $(GET_UV)
	"$(UV)" run --frozen python -m benchmarks.$* $(ARGS)

lint: $(GET_UV)
	"$(UV)" run --frozen ruff check .
	"$(UV)" run --frozen ruff format --check .
	"$(UV)" run --frozen mypy
	"$(UV)" run --frozen lint-imports

docs: $(GET_UV)
	"$(UV)" run --frozen python scripts/api_reference.py > docs/api.md

.tools/bin/uv:
	@command -v "$(PYTHON)" >/dev/null || \
		{ echo "$(PYTHON) was not found. Install Python 3.11 or later, or name it: make PYTHON=..." >&2; exit 1; }
	@"$(PYTHON)" scripts/get_uv.py $@
