pytest_plugins = [
    "tests.support.redis_server",
    "tests.support.local_model",
    "tests.support.browser",
    "tests.support.scripted_claude",
    "tests.support.world",
]
