"""Real processes that die, lie or stall, on a file system."""

import gzip
import json
import os
import re
import signal
import subprocess

import pytest
from support.drains import scratch_of
from support.jobs import (
    BIN,
    MAPREDUCE,
    SORT,
    WORD_COUNT,
    Site,
    cli,
    count_words,
    finish,
    sh,
    text,
    until,
    workers,
)

FAULTY = str(BIN / "mapreduce-test-programs")


def scratch(process):
    return scratch_of(workers(process)[0]).parent


def skipped(site):
    return [json.loads(line) for line in (site.out / "_skipped/records.jsonl").read_text().splitlines()]


def test_a_job_with_no_faults_runs_each_task_once(site):
    site.write("in/a", text(1, 50_000))
    status = site.job({**WORD_COUNT, "partition": {"count": 5}}, input={"splitSize": "100k"}).run("--workers", "3")
    assert status["attempts"] == status["maps"]["total"] + 5 and status["shuffleBytes"]["remote"] > 0
    assert sorted(os.listdir(site.out)) == ["_SUCCESS", *(f"part-0000{part}" for part in range(5))]


def test_a_random_mapper_that_runs_again_loses_and_doubles_nothing(site):
    site.write("in/a", "".join(f"{number}\n" for number in range(5000)))
    scatter = """awk -v seed=$$ 'BEGIN {srand(seed)} {print int(rand() * 1000) "\\t" $0}'"""
    all_but_the_first_wait = f"if mkdir {site.folder}/first; then {site.note('first')}; else {site.hold()}; fi"
    step = {
        "map": sh(f"{site.note('maps')}; {scatter}"),
        "reduce": sh(f"{site.note('reduces')}; {all_but_the_first_wait}; cut -f 2"),
        "partition": {"count": 6},
    }
    process = site.job(step, input={"splitSize": "5k"}, faults={"backupTasks": "Disabled"}).start()
    until(lambda: site.held() and b"/staged/" in site.journal())
    [finished] = site.notes("first")
    for path in scratch(process).glob("*/outputs/*"):
        path.unlink()
    os.kill(workers(process)[0], signal.SIGKILL)
    site.release()
    status = finish(process)
    assert len(site.notes("maps")) == 2 * status["maps"]["total"]
    assert site.notes("reduces").count(finished) == 2, "a part of the lost map outputs must be made again"
    assert status["counters"]["reduceOutputRecords"] == 5000
    assert sorted(map(int, site.lines())) == list(range(5000))


def test_a_restarted_worker_offers_what_it_holds(site):
    site.write("in/a", text(2, 2000))
    step = {"map": sh(f"{site.note('maps')}; cat"), "reduce": sh(f"{site.hold()}; cat"), "partition": {"count": 1}}
    process = site.job(step, input={"splitSize": "10k"}).start()
    until(site.held)
    os.kill(workers(process)[0], signal.SIGKILL)
    until(lambda: len(site.held()) == 2)
    site.release()
    assert finish(process)["maps"]["total"] == len(site.notes("maps"))


def test_a_flipped_byte_in_the_shuffle_is_repaired(site):
    data = site.write("in/a", text(3, 5000)).read_bytes()
    last = sh(f"cat; if [ $mapreduce_task_partition = 1 ]; then {site.hold()}; fi")
    faults = {"maxAttempts": 1, "backupTasks": "Disabled"}
    process = site.job({**SORT, "map": last}, input={"splitSize": len(data) // 2 + 1}, faults=faults).start()
    until(site.held)
    until(lambda: any(path.stat().st_size for path in scratch(process).glob("*/results")))
    output = max(scratch(process).glob("*/outputs/*"), key=lambda path: path.stat().st_size)
    damaged = bytearray(output.read_bytes())
    damaged[5000] ^= 1
    output.write_bytes(damaged)
    site.release()
    assert finish(process)["attempts"] == 5
    assert site.lines() == sorted(data.splitlines())


def test_a_backup_overtakes_a_straggler(site):
    data = site.write("in/a", text(4, 2000)).read_bytes()
    straggle = sh(f"if mkdir {site.folder}/slow; then sleep 999; fi; echo reporter:counter:my,maps,1 >&2; cat")
    status = site.job({"map": straggle}, input={"splitSize": "10k"}).run("--workers", "2")
    assert site.output() == data and status["attempts"] > status["maps"]["total"] == status["counters"]["my.maps"]


def test_a_straggler_gets_no_backup_if_they_are_disabled(site):
    def start(site, backups):
        site.write("in/a", "a\nb\n")
        straggle = sh(f"if [ $mapreduce_task_partition = 1 ]; then {site.hold()}; fi; cat")
        return site.job({"map": straggle}, input={"splitSize": 2}, faults={"backupTasks": backups}).start("--workers=2")

    process = start(site, "Disabled")
    until(lambda: site.held() and b"/staged/" in site.journal())
    # The same job with backups starts later. By its backup, the first job's is overdue.
    control = Site(site.folder / "control")
    control_process = start(control, "Enabled")
    until(lambda: len(control.held()) == 2)
    site.release()
    control.release()
    assert finish(process)["attempts"] == 2 and finish(control_process)["attempts"] == 3


def test_a_second_job_is_kept_off_the_output_and_clean_drops_a_killed_one(site):
    site.write("in/a", "a\n")
    process = site.job({"map": sh(f"{site.hold()}; cat")}).start()
    until(site.held)
    assert "in use by another job" in site.failure()["message"]
    assert "in use by another job" in cli("clean", site.out, expect=1).stderr
    process.terminate()
    assert b"mapreduce clean" in process.communicate()[1] and process.returncode == 130
    cli("clean", site.out)
    assert os.listdir(site.out) == []


def test_replace_keeps_the_earlier_output_until_all_has_succeeded(site):
    site.write("in/a", "b\na\n")
    site.job({**SORT, "partition": {"count": 3}}).run()
    before = (site.parts(), (site.out / "_SUCCESS").read_bytes())
    assert "exists already" in site.run(expect=1)["failure"]["message"]
    site.job({"map": sh("exit 1")}).run("--overwrite", expect=1)
    assert (site.parts(), (site.out / "_SUCCESS").read_bytes()) == before and (site.out / "_failed").exists()
    site.job(SORT).run("--overwrite")
    assert sorted(os.listdir(site.out)) == ["_SUCCESS", "part-00000"] and site.lines() == [b"a", b"b"]


@pytest.mark.parametrize("url, cause", [("mine", "no mapreduce job wrote"), ("in/sub", "overlaps"), (".", "overlaps")])
def test_an_output_that_is_not_ours_to_write_is_refused(site, url, cause):
    files = [site.write(name, "a\n") for name in ("in/a", "mine/part-00000")]
    assert cause in site.job({}, output={"url": url}).failure("--overwrite")["message"]
    assert all(path.read_text() == "a\n" for path in files)


def test_only_our_own_files_are_cleared_away(site):
    site.write("in/a", "a\n")
    kept = [site.write(f"out/{name}", "") for name in ("_work/mine/files/a", "_work/journal/notes.md", "_logs/a/b.log")]
    site.job({}, {}).run()
    assert all(path.exists() for path in kept)


def test_an_input_that_changes_fails_the_job(site):
    site.write("in/a", "a\n")
    site.write("in/b", "b\n")
    site.job({"map": sh(f"cat; echo more >>{site.folder}/in/b")})
    assert "in/b changed" in site.failure()["message"]


@pytest.mark.parametrize("phase", ["map", "reduce"])
@pytest.mark.parametrize("program", ["function", "command"])
def test_exactly_the_bad_records_are_skipped(site, phase, program):
    bad = {17: "panic", 18: "abort", 500: "segfault", 999: "error"}
    lines = [f"{number:03}\t{bad.get(number, 'fine')}" for number in range(1000)]
    site.write("in/a", "\n".join(lines))
    obey = {"function": "obey"} if program == "function" else sh("awk '{print} !/fine/ {exit 1}'")
    site.job({phase: obey}, executable=FAULTY, faults={"skipBadRecords": 3})
    site.env["RUST_BACKTRACE"] = "0"
    assert "faults.skipBadRecords" in site.failure()["message"]
    status = site.run("--set", "faults.skipBadRecords=4")
    assert site.output().decode().splitlines() == [line for line in lines if "fine" in line]
    assert [entry["record"] for entry in skipped(site)] == [lines[number] for number in bad]
    assert status["counters"]["skippedRecords"] == 4 and status["counters"].get("faulty.seen", 996) == 996


def test_a_failure_that_does_not_repeat_or_has_no_record_skips_nothing(site):
    site.write("in/a", "a\nb\n")
    assert "exited" in site.job({"map": sh("exit 1")}, faults={"skipBadRecords": 9}).failure()["message"]
    site.job({"map": sh(f"mkdir {site.folder}/once && exit 1; cat")}, faults={"skipBadRecords": 9}).run()
    assert (site.folder / "once").exists()
    assert site.lines() == [b"a", b"b"] and not (site.out / "_skipped").exists()


def test_a_function_that_fails_is_named_with_its_offset(site):
    site.write("in/a", "a\t1\nb\tpanic\n")
    failure = site.job({"map": {"function": "obey"}}, executable=FAULTY).failure()
    assert (failure["message"], failure["offset"]) == ("a function panicked: as asked", 4)
    failure = site.job({"reduce": {"function": "sum"}}).failure()
    assert '"panic" is not a number' in failure["message"] and failure["offset"] == 4


def test_a_bad_file_is_skipped_whole(site):
    good = site.write("in/a", text(6, 100)).read_bytes()
    site.write("in/b.gz", gzip.compress(text(7, 50_000))[:-9])
    site.write("in/c", text(8, 500).decode().encode("utf-16-le"))
    site.job(WORD_COUNT, input={"splitSize": "10k"}, faults={"skipBadFiles": 1})
    assert "faults.skipBadFiles" in site.failure()["message"]
    assert site.run("--set", "faults.skipBadFiles=2")["counters"]["skippedFiles"] == 2
    assert sorted(site.lines()) == count_words(good) and len(skipped(site)) == 2


def test_what_a_step_wrote_is_never_skipped(site):
    site.write("in/a", text(1, 100))
    written = f"$(find {site.out}/_work -path '*/step-1/part-*')"
    damage = sh(f"for part in {written}; do printf '?' | dd of=$part bs=1 seek=99 conv=notrunc; done; cat")
    site.job({"reduce": damage, "partition": {"count": 2}}, {}, faults={"skipBadFiles": 9}, workers={"slots": 1})
    assert re.search(r"step-1/part-\S+ is cut short or damaged", site.failure()["message"])


def test_a_task_that_exhausts_memory_or_scratch_says_so(site):
    site.write("in/a", "a\n")
    site.job({"map": sh("""awk 'BEGIN {for (i = 0; i < 3e6; i++) kept[i] = i; system("sleep 60")}'""")})
    assert "out of memory" in site.failure("--memory", "100Mi")["message"]
    site.job({"map": sh("head -c 9000000 /dev/zero >$TMPDIR/big; sleep 60")}, workers={"scratchSize": "5Mi"})
    assert "workers.scratchSize" in site.failure()["message"]


def test_one_key_with_more_values_than_memory(site):
    site.write("in/a", (b"key\t" + b"v" * 95 + b"\n") * 1_500_000)
    site.job({"reduce": {"command": ["wc", "-l"]}, "partition": {"count": 1}}).run("--memory", "80Mi")
    assert site.lines() == [b"1500000"]


def test_a_task_that_keeps_killing_its_worker_ends_the_job(site):
    site.write("in/a", "a\n")
    site.job({"map": sh("kill -9 $(awk '{print $4}' /proc/$PPID/stat); sleep 60")})
    assert "even with a worker to itself" in site.failure()["message"]


@pytest.mark.usefixtures("user_namespaces")
@pytest.mark.parametrize("full, output", [("TMPDIR=$PWD/small", "out"), ("", "small/out")])
def test_a_full_disk_is_named_and_its_room_given_back(site, full, output):
    """The disk is a small tmpfs in a namespace of its own."""
    site.write("in/a", text(9, 200_000))
    site.job(SORT, output={"url": output})
    script = f"mkdir small; mount -t tmpfs -o size=2m none small; {full} {MAPREDUCE} run job.yaml; du -sk small"
    done = subprocess.run(["unshare", "-rm", "sh", "-c", script], cwd=site.folder, capture_output=True, text=True)
    assert "No space left on device" in done.stderr and int(done.stdout.split()[0]) < 100, done


def test_a_staged_part_that_vanishes_is_made_again(site):
    site.write("in/a", "a\nb\n")
    second_waits = sh(f"{site.note('maps')}; if [ $mapreduce_task_partition = 1 ]; then {site.hold()}; fi; cat")
    process = site.job({"map": second_waits}, input={"splitSize": 2}, faults={"backupTasks": "Disabled"}).start()
    until(lambda: site.held() and b"/staged/" in site.journal())
    [first_part] = [path for path in site.out.glob("_work/*/staged/*") if path.read_bytes() == b"a\n"]
    first_part.unlink()
    site.release()
    finish(process)
    assert site.parts() == [b"a\n", b"b\n"] and len(site.notes("maps")) == 3


def test_a_staged_part_that_keeps_vanishing_leaves_the_earlier_output_whole(site):
    site.write("in/a", "a\n")
    site.job({}).run()
    site.job({"map": sh(f"rm {site.out}/_work/*/staged/* && {site.note('removed')}; sed s/a/b/")})
    assert "before the commit" in site.run("--overwrite", expect=1)["failure"]["message"]
    assert site.notes("removed") and site.lines() == [b"a"] and (site.out / "_SUCCESS").exists()


@pytest.mark.parametrize("phase", ["map", "reduce"])
def test_a_program_that_fails_on_a_split_csv_runs_no_step_again(site, phase):
    site.write("in/a.csv", "id,note\n" + "".join(f"{number},fine\n" for number in range(1000)))
    step = {"map": sh(f"{site.note('map')}; cat"), "reduce": sh("cat"), "partition": {"count": 1}}
    step[phase] = sh(f"{site.note(phase)}; exit 3")
    site.job(step, input={"format": "Csv", "splitSize": 2000}, faults={"maxAttempts": 1, "backupTasks": "Disabled"})
    status = site.run(expect=1)
    assert status["failure"]["exitCode"] == 3 and phase in status["failure"]["task"]
    runs = site.notes("map") + site.notes("reduce")
    assert len(runs) == len(set(runs)), "no task may run twice"
    assert status["maps"]["total"] > 1
