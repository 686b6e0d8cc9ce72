"""Shuffles with many maps, parts and slots. `tests/checks/test_widest_shuffle.py` has larger ones."""

from support.wide_shuffle import sort

NO_BACKUPS = {"backupTasks": "Disabled"}


def test_a_workers_memory_and_files_do_not_grow_with_maps_times_parts(site):
    """An index with every pair of a map and a part would take 30 MiB in each worker."""
    flags = ["--workers=2", "--memory=276Mi"]
    status, peaks = sort(site, 4000, 2000, 2, flags, workers={"slots": 1}, faults=NO_BACKUPS)
    assert status["attempts"] == 6000 and status["shuffleBytes"]["remote"] > 0
    assert 0 < peaks.worker_mebibytes < 20 and peaks.worker_files < 50


def test_workers_with_many_slots_fetch_from_each_other_at_once(site):
    status, _ = sort(site, 128, 256, 500, ["--workers=2", "--memory=6Gi"], workers={"slots": 64}, faults=NO_BACKUPS)
    assert status["attempts"] == 384 and status["shuffleBytes"]["remote"] > 0
