"""The one kind of error that the command line reports without a traceback."""


class SetupError(Exception):
    """Something that the operator can fix. The message names the fault and the fix."""
