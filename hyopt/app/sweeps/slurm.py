"""What submitit and Slurm expect of a driver and of a job."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any
from unittest.mock import patch

from hyopt.app.config.hydra_internals import failed_job
from hyopt.core.errors import InputError

MAX_ARRAY = 1000
"""Slurm's default MaxArraySize of 1001 refuses a longer array."""


@contextmanager
def waiting_for_every_job() -> Iterator[None]:
    """Hydra's launcher raises at the first job that died, while the others still run on the cluster."""
    import submitit

    results = submitit.Job.results

    def results_or_failure(job: Any) -> list[Any]:
        try:
            return results(job)
        except submitit.core.utils.UncompletedJobError:
            error = InputError(f"submitit's job {job.job_id} ended without a result. See {job.paths.stderr}.")
            return [failed_job(error)]

    with patch.object(submitit.Job, "results", results_or_failure):
        yield


@contextmanager
def saving_before_requeue() -> Iterator[None]:
    """submitit ignores SIGTERM, and requeues a job on its own signal. The run is saved first, as on Ctrl-C."""
    import submitit

    warning, received = signal.Signals[f"SIG{submitit.JobEnvironment.USR_SIG}"], []

    def stop(number: int, _: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:
            signal.raise_signal(signal.SIGINT)

    # A job that was started in the background inherits an ignored SIGINT.
    handlers: dict[int, Any] = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_IGN}
    previous = {number: signal.signal(number, each) for number, each in (handlers | {warning: stop}).items()}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(warning)
