"""`roundtable serve`, with one safeguard taken out if asked, to show that the chaos run notices."""

import ctypes
import signal
import sys
from enum import StrEnum
from unittest.mock import AsyncMock, patch

_PR_SET_PDEATHSIG = 1


class Safeguard(StrEnum):
    FENCE = "fence"
    LOOK = "look"


def main(without: list[str]) -> None:
    if sys.platform == "linux":
        # A frozen worker can notice nothing, so the kernel must end it if the run itself is killed.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)

    from bot import cli
    from bot.slack.poster import Poster
    from bot.store import lease

    if Safeguard.FENCE in without:
        patch.object(lease, "_FENCED", "").start()
    if Safeguard.LOOK in without:
        patch.object(Poster, "_look", AsyncMock(return_value=None)).start()
    sys.argv[1:] = ["serve"]
    cli.main()


if __name__ == "__main__":
    main(sys.argv[1:])
