"""`mapreduce streaming`, and the manual's recipe for mrjob scripts."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml
from support.jobs import ROOT, cli, count_words, resource, text

COMPARATOR = "-Dmapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator"
PARTITIONER = ["-partitioner", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"]


def streaming(site, *flags, expect=0):
    return cli("streaming", "-input", "in", "-output", "out", *flags, cwd=site.folder, expect=expect, env=site.env)


def printed_spec(site, *flags):
    return yaml.safe_load(streaming(site, *flags, "--print").stdout)["spec"]


def test_streaming_runs_shipped_scripts(site):
    data = site.write("in/a", text(5, 2000)).read_bytes()
    mapper, reducer = (str(ROOT / "examples/python" / name) for name in ("mapper.py", "reducer.py"))
    flags = ["-files", f"{mapper},{reducer}#r.py", "-mapper", f"{sys.executable} {mapper}", "-numReduceTasks", "3"]
    flags += ["-reducer", f"{sys.executable} r.py", "-combiner", f"{sys.executable} r.py"]
    streaming(site, *flags)
    assert sorted(site.lines()) == count_words(data) and len(site.parts()) == 3
    base = site.write("base.yaml", "apiVersion: mapreduce.dev/v1alpha1\nkind: MapReduceJob\nspec: {image: mine}\n")
    site.file.write_bytes(streaming(site, *flags, "--print", "--base", base).stdout)
    assert "the image mine is not used" in site.run("--overwrite")["stderr"]


def test_streaming_sorts_by_key_fields_under_the_old_names(site):
    site.write("in/a", "11.12.1.2\n11.14.2.3\n11.11.4.1\n11.12.1.1\n11.14.2.2\n")
    properties = {
        "mapred.output.key.comparator.class": "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
        "stream.map.output.field.separator": ".",
        "stream.num.map.output.key.fields": 4,
        "map.output.key.field.separator": ".",
        "mapred.text.key.comparator.options": "-k2,2nr",
    }
    streaming(site, *[f"-D{name}={value}" for name, value in properties.items()], "-mapper", "cat")
    assert site.output() == b"11.14.2.2\t\n11.14.2.3\t\n11.12.1.1\t\n11.12.1.2\t\n11.11.4.1\t\n"


@pytest.mark.parametrize(
    "flags",
    [
        ["-reducer", "aggregate"],
        ["-inputformat", "org.apache.hadoop.mapred.lib.NLineInputFormat"],
        ["-D", "textinputformat.record.delimiter=;"],
        ["-D", "stream.non.zero.exit.is.failure=false"],
        ["-lazyOutput"],
        ["-D", "mapred.linerecordreader.maxlength=10"],
        ["-D", "mapreduce.job.skiprecords=true"],
        ["-D", "mapreduce.output.lazyoutputformat.outputformat=x"],
        ["-D", "mapreduce.fileoutputcommitter.marksuccessfuljobs=false"],
        ["-D", "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs=true"],
        ["-D", "mapred.input.dir=more"],
        ["-D", "mapred.output.value.groupfn.class=x"],
        ["-D", "fs.defaultFS=hdfs://name"],
        ["-D", "tmpfiles=a"],
        ["-D", "mapreduce.map.env=A"],
    ],
)
def test_streaming_refuses_by_name_what_it_lacks(site, flags):
    assert flags[-1] in streaming(site, *flags, expect=2).stderr


@pytest.mark.parametrize(
    "flags", [["--namespace", "a"], ["--context", "a"], ["--print", "--workers", "2"], ["--submit", "--resume"]]
)
def test_streaming_refuses_flags_that_would_do_nothing(site, flags):
    assert flags[0] in streaming(site, "-mapper", "cat", *flags, expect=2).stderr


@pytest.mark.parametrize("end", ["\t", "::"])
@pytest.mark.parametrize("programs", [[], ["-mapper", "cat", "-combiner", "cat", "-reducer", "cat"]])
def test_a_key_has_fields_of_its_own_separator(site, programs, end):
    """The key stops at `end`, and `@` splits it for the partitioner and the comparator."""
    rows = [(f"k{number % 7}", number * 37 % 101, "@more" * (number % 2), f"v@{number}") for number in range(101)]
    site.write("in/a", "".join(f"{name}@{rank}{rest}{end}{value}\n" for name, rank, rest, value in rows))
    flags = ["-Dmap.output.key.field.separator=@", COMPARATOR, "-Dmapreduce.partition.keycomparator.options=-k2nr"]
    flags += ["-Dmapreduce.partition.keypartitioner.options=-k1,1", *PARTITIONER, "-numReduceTasks", "3"]
    streaming(site, *flags, f"-Dstream.map.output.field.separator={end}", *programs)
    rows.sort(key=lambda row: -row[1])
    parts = [part.decode() for part in site.parts() if part]
    for part in parts:
        names = {line.split("@")[0] for line in part.splitlines()}
        assert part == "".join(f"{name}@{rank}{rest}\t{value}\n" for name, rank, rest, value in rows if name in names)
    assert len(parts) > 1 and len(site.lines()) == len(rows)


@pytest.mark.parametrize(
    "flags, in_map, in_reduce",
    [
        (["-Dmapreduce.map.env=A=1,B=2"], "1 2", " "),
        (["-Dmapred.reduce.child.env=A=1"], " ", "1 "),
        (["-Dmapred.child.env=A=1,B=2", "-Dmapreduce.reduce.env=A=3"], "1 2", "3 "),
        (["-Dmapreduce.admin.user.env=A=1,B=2", "-Dmapreduce.map.env.B=x,y"], "1 x,y", "1 2"),
        (["-Dmapreduce.map.env=A=1,B=2", "-cmdenv", "A=3"], "3 2", "3 "),
        (["-Dmapreduce.map.env=A=$OURS:${OURS}x,B=`id` $(id) \"' \\ $1"], "o:ox `id` $(id) \"' \\ $1", " "),
    ],
)
def test_properties_set_the_variables_of_each_phase(site, flags, in_map, in_reduce):
    site.write("in/a", "\n")
    site.write("show", '#!/bin/sh\ngrep =; printf "%s=%s %s\\n" "$1" "$A" "$B"\n')
    site.env = {"PATH": site.env["PATH"], "OURS": "o"}
    streaming(site, *flags, "-file", "show", "-mapper", "show map", "-reducer", "show reduce")
    assert site.output().decode() == f"map={in_map}\t\nreduce={in_reduce}\t\n"


def test_a_property_is_a_variable_under_both_its_names_and_one_with_no_effect_is_named(site):
    site.write("in/a", "a\n")
    mapper = "sh -c 'echo $mapred_job_name $mapreduce_job_name $my_own'"
    flags = ["-Dmapred.job.name=n", "-Dmy.own=o", "-Dmapreduce.job.user.classpath.first=true"]
    told = streaming(site, *flags, "-mapper", mapper).stderr
    assert site.lines() == [b"n n o\t"]
    assert "only become variables: mapreduce.job.name, mapreduce.job.user.classpath.first\n" in told


def test_a_least_split_size_keeps_a_file_whole(site):
    site.write("in/a", "a\n" * 1000)
    flags = ["-Dmapred.max.split.size=500", "-mapper", "wc -l", "-reducer", "NONE", "--overwrite"]
    streaming(site, *flags)
    assert site.lines() == [b"250\t"] * 4
    streaming(site, *flags, f"-Dmapred.min.split.size={2**63 - 1}")
    assert site.lines() == [b"1000\t"]


def test_properties_become_fields(site):
    flags = ["-Dmapred.output.compress=TRUE", "-Dmapred.output.compression.codec=a.GzipCodec"]
    flags += ["-Dmapred.task.timeout=6000000000", "-Dmapred.map.max.attempts=2", "-Dmapreduce.map.speculative=false"]
    spec = printed_spec(site, *flags, "-reducer", "NONE", "-numReduceTasks", "3")
    assert spec["output"]["compression"] == "Gzip" and "reduce" not in spec["steps"][0]
    assert spec["faults"] == {"taskTimeoutSeconds": 6_000_000, "maxAttempts": 2, "backupTasks": "Disabled"}


def test_a_file_may_be_shipped_twice_and_a_folder_too(site):
    site.write("in/a", "a\n")
    site.write("src/map", "#!/bin/sh\ncat word\n")
    site.write("word", "shipped\n")
    streaming(site, "-files", "src/,word", "-file", "word", "-file", "./word", "-mapper", "src/map")
    assert site.lines() == [b"shipped\t"]
    assert "already called word" in streaming(site, "-file", "word", "-file", "src/word", expect=2).stderr


def test_an_s3_property_is_refused_without_its_value(site):
    told = streaming(site, "-Dfs.s3a.secret.key=hunter2", expect=2).stderr
    assert "fs.s3a.secret.key is not supported" in told and "hunter2" not in told


def test_the_replay_command_of_a_failed_job_runs(site):
    site.write("in/a", "good\npoison\n")
    told = streaming(site, "-mapper", "awk '/poison/ {exit 1}'", expect=1).stderr
    words = shlex.split(re.search("find its record: mapreduce (.*)", told)[1])
    assert 'on the record "poison"' in cli(*words, cwd=site.folder, expect=1).stderr


def mrjob_recipe():
    """The manual's job for `job.py`."""
    block = re.search(r"```text\n(.*?)```", (ROOT / "docs/hadoop.md").read_text(), re.DOTALL)[1]
    return yaml.safe_load(block.replace("python3", sys.executable))


def assert_equals_inline_runner(site, script, spec):
    data = site.write("in/a", text(6, 300, vocabulary=40))
    shutil.copy(script, site.folder / "job.py")
    spec |= {"inputs": [{"url": "in", "splitSize": "6k"}], "output": {"url": "out"}}
    site.file.write_text(json.dumps(resource(spec)))
    site.run()
    inline = subprocess.check_output([sys.executable, script, "--runner=inline", "--no-conf", "--quiet", data])
    assert sorted(site.lines()) == sorted(inline.splitlines()) != []


def test_the_manuals_mrjob_recipe_gives_what_the_inline_runner_gives(site):
    assert_equals_inline_runner(site, ROOT / "tests/programs/most_used.py", mrjob_recipe())


def test_the_recipe_serves_a_script_with_no_combiner_that_sorts_values(site):
    script = ROOT / "tests/programs/next_words.py"
    assert "combiner" not in runpy.run_path(script)["Job"]([]).steps()[0].description()
    spec = mrjob_recipe()
    step = spec["steps"][0]
    del step["combine"]
    spec["steps"] = [step | {"key": {"fields": 2, "groupFields": 1}, "partition": {"count": 2}}]
    assert_equals_inline_runner(site, script, spec)
