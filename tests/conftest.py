import gc

from tests.support import certificates

pytest_plugins = [
    "tests.support.redis_server",
    "tests.support.local_model",
    "tests.support.browser",
    "tests.support.converter",
    "tests.support.scripted_claude",
    "tests.support.world",
    "tests.support.web",
    "tests.support.released",
]

# Python's default of 700 spends a tenth of the run looking for garbage. `serve` raises it too.
gc.set_threshold(50_000)
certificates.read_once()


def pytest_collection_finish():
    """The modules and the collected tests stay to the end, so the garbage collector need not look at them again."""
    gc.freeze()
