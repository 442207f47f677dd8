"""Random histories of housekeeping and corrections against the reference model: python -m benchmarks.histories"""

import argparse
import time

import structlog
from hypothesis import HealthCheck, seed, settings
from hypothesis.stateful import run_state_machine_as_test
from tests.histories import Histories

_BATCH, _STEPS = 250, 20


class Counted(Histories):
    played = 0

    def teardown(self):
        super().teardown()
        Counted.played += 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sequences", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    batch = settings(
        max_examples=min(_BATCH, options.sequences), stateful_step_count=_STEPS, deadline=None, database=None,
        suppress_health_check=list(HealthCheck),
    )  # fmt: skip
    while Counted.played < options.sequences:
        run_state_machine_as_test(seed(options.seed * 10**6 + Counted.played)(lambda: Counted()), settings=batch)
        print(
            f"{Counted.played} sequences of up to {_STEPS} steps agree; {time.process_time():.0f} s of CPU", flush=True
        )


if __name__ == "__main__":
    main()
