"""What a step's fields and the built-in reducers do, and their defaults."""

import pytest
from support.jobs import SORT, sh


def test_values_come_by_input_as_listed_and_then_by_file_name(site):
    for name in "in/b", "in/a", "first/z":
        site.write(name, f"key\t{name}\n")
    inputs = [{"url": "in"}, {"url": f"file://{site.folder}/first"}]
    site.job({"reduce": {"function": "collect"}}, inputs=inputs).run()
    assert site.lines() == [b"key\tin/a,in/b,first/z"]


def test_leading_fields_choose_the_part_by_hash(site):
    site.write("in/a", "".join(f"{first:02}\t{second}\n" for first in range(40) for second in range(10)))

    def firsts(**partition):
        site.job({**SORT, "key": {"fields": 2}, "partition": {"count": 4, **partition}}).run("--overwrite")
        return [first for part in site.parts() for first in sorted({line[:2] for line in part.splitlines()})]

    assert len(firsts()) > 40
    hashed = firsts(fields=1)
    assert len(hashed) == 40 and hashed == firsts(fields=1, method="Hash") != sorted(hashed)


@pytest.mark.parametrize("size, maps, reduces", [(100, 1, 1), (8 * 10**9, 32, 32)])
def test_the_number_of_tasks_follows_the_inputs_size(site, size, maps, reduces):
    """The file is sparse, and its first record ends the job."""
    with site.write("in/a", "").open("wb") as file:
        file.truncate(size)
    site.job({"reduce": {"function": "sum"}}, input={"format": "Fixed", "recordBytes": 4}, faults={"maxAttempts": 1})
    status = site.run(expect=1)
    assert (status["maps"]["total"], status["reduces"]["total"]) == (maps, reduces)


def test_a_combiner_runs_before_the_reducer(site):
    site.write("in/a", "a\t1\nb\t2\na\t1\n")
    site.job({"combine": sh("uniq"), **SORT}).run()
    assert site.lines() == [b"a\t1", b"b\t2"]


@pytest.mark.parametrize("function", ["sum", "min", "max", "mean", "count", "distinct", "first"])
def test_a_built_in_reducer_combines_unasked(site, function):
    site.write("in/a", "".join(f"key\t{number}\n" for number in range(20_000)))
    reduce = {"function": function, "args": {"count": 1} if function == "first" else None}
    assert 0 < sum(site.job({"reduce": reduce}).run()["shuffleBytes"].values()) < 200


@pytest.mark.parametrize("function", ["min", "max", "mean"])
def test_a_value_that_is_no_number_is_an_error(site, function):
    site.write("in/a", "a\t1\na\tone\n")
    assert '"one" is not a number' in site.job({"reduce": {"function": function}}).failure()["message"]


def test_first_counts_over_the_whole_step(site):
    site.write("in/a", "".join(f"{number}\t{'v' * 5000}\n" for number in range(1999, 999, -1)))
    assert site.job(SORT).run()["reduces"]["total"] > 1
    site.job({"reduce": {"function": "first", "args": {"count": 2}}}).run("--overwrite")
    assert [line[:4] for line in site.lines()] == [b"1000", b"1001"]
