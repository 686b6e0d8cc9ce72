"""Which file a failure names."""

from support.jobs import sh

ONCE = {"maxAttempts": 1}


def test_a_command_that_reads_across_files_blames_all_that_it_was_given(site):
    bad, good = site.write("in/a", "poison\n"), site.write("in/b", "fine\n")
    step = {"map": sh("! grep poison")}
    failure = site.job(step, input={"processPerFile": False, "splitSize": "1Mi"}, faults=ONCE).failure()
    assert failure["input"] == f"one of file://{bad}, file://{good}" and "offset" not in failure
    assert site.run("--task", failure["task"], expect=1)["failure"]["input"] == f"file://{bad}"


def test_a_timeout_names_its_file(site):
    site.write("in/a", "fine\n")
    hangs = site.write("in/b", "poison\n")
    step = {"map": sh("if grep poison; then sleep 999; fi")}
    failure = site.job(step, input={"splitSize": "1Mi"}, faults={**ONCE, "taskTimeoutSeconds": 2}).failure()
    assert "neither read, wrote nor reported" in failure["message"] and failure["input"] == f"file://{hangs}"
