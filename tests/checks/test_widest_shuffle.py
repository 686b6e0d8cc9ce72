"""20,000 maps into 2,000 parts, and workers of 128 slots."""

import resource
import time

import pytest
from support.wide_shuffle import sort

MASTER_REQUEST_MEBIBYTES = 128
NO_BACKUPS = {"backupTasks": "Disabled"}


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@pytest.mark.parametrize("workers", [1, 2])
def test_twenty_thousand_maps_and_two_thousand_parts_in_128_mib_for_each_worker(site, workers):
    """A worker that came near its limit would end a task, so there would be more attempts than tasks."""
    started = time.monotonic()
    cpu_before = cpu_seconds()
    flags = [f"--workers={workers}", f"--memory={128 * workers}Mi"]
    status, peaks = sort(site, 20_000, 2000, 50, flags, faults=NO_BACKUPS)
    print(f"\n{time.monotonic() - started:.1f} s, {cpu_seconds() - cpu_before:.1f} s of CPU, {peaks}", end="")
    assert status["attempts"] == 22_000
    assert peaks.worker_mebibytes < 32 and peaks.worker_files < 100
    assert peaks.master_mebibytes < MASTER_REQUEST_MEBIBYTES


def test_two_workers_of_128_slots_finish_a_sort(site):
    """The memory is only planned for. It lets each worker have that many slots."""
    flags = ["--workers=2", "--memory=11Gi"]
    status, peaks = sort(site, 512, 1024, 10_000, flags, workers={"slots": 128}, faults=NO_BACKUPS)
    print(f"\n{peaks}", end="")
    assert status["attempts"] == 512 + 1024 and status["shuffleBytes"]["remote"] > 0
