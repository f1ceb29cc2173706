"""Three `serve` processes under seeded faults, judged by what is left in the threads: `python -m benchmarks.chaos`."""
