"""`roundtable serve` under cProfile, which runs from each SIGUSR1 to the next SIGUSR2, so start-up is left out."""

import cProfile
import signal
import sys

from bot.cli import main

if __name__ == "__main__":
    profile, path = cProfile.Profile(), sys.argv.pop(1)
    signal.signal(signal.SIGUSR1, lambda *_: profile.enable())
    signal.signal(signal.SIGUSR2, lambda *_: profile.dump_stats(path))
    main()
