"""Any split size, part count, worker count and memory limit give what a sequential program gives."""

import bz2
import gzip
import itertools
import random

import pytest
from support.jobs import SORT, WORD_COUNT, count_words, sh, text


def reference(files, map_line, reduce, order=lambda key: key, group=lambda key: key):
    pairs = []
    for data in files:
        lines = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").split(b"\n")
        for line in lines[: -1 if lines[-1] == b"" else None]:
            pairs += map_line(line)
    pairs.sort(key=lambda pair: order(pair[0]))
    groups = itertools.groupby(pairs, key=lambda pair: group(pair[0]))
    return [line for key, members in groups for line in reduce(key, [value for _, value in members])]


def by_first_field(line):
    return [(line.split(b"\t")[0], line)]


def by_two_fields(line):
    return [(line.split(b"\t")[:2], line)]


def values(lines, index):
    return [line.split(b"\t")[index] for line in lines]


SECONDARY = {"fields": 2, "groupFields": 1, "order": [{"field": 2, "numeric": True, "descending": True}]}
JOBS = {
    "sort": (SORT, (by_first_field, lambda _, lines: lines)),
    "words": (
        WORD_COUNT,
        (lambda line: [(word, 1) for word in line.split()], lambda word, ones: [b"%s\t%d" % (word, sum(ones))]),
    ),
    "commands": (
        {"map": {"command": ["cat"]}, "combine": {"command": ["cat"]}, "reduce": {"command": ["cat"]}},
        (by_first_field, lambda _, lines: lines),
    ),
    "max": (
        {"map": {"function": "select", "args": {"key": 1, "value": 2}}, "reduce": {"function": "max"}},
        (by_first_field, lambda key, lines: [b"%s\t%d" % (key, max(map(int, values(lines, 1))))]),
    ),
    "secondary": (
        {"key": SECONDARY, "reduce": {"function": "collect"}},
        (
            by_two_fields,
            lambda key, lines: [key + b"\t" + b",".join(values(lines, 2))],
            lambda key: (key[0], -int(key[1])),
            lambda key: key[0],
        ),
    ),
}


def make_file(rng, lines):
    stems = [b"", b"a", b"\x00", b"\xff\xfd", b"a\rb", b"https://example.com/a/long/shared/prefix/", b"k" * 300]
    keys = [rng.choice(stems) + str(rng.randrange(10 ** rng.randrange(1, 7))).encode() for _ in range(lines // 3 + 1)]
    keys += stems[1:] + keys[:1] * (lines // 9)
    rows = [b"%s\t%d\t%d" % (rng.choice(keys), rng.randrange(-50, 50), index) for index in range(lines)]
    ending = rng.choice([b"\n", b"\r\n"])
    return rng.choice([b"", b"\xef\xbb\xbf"]) + b"x\t0\t0" + ending + ending.join(rows + [b""] * rng.randrange(2))


@pytest.mark.parametrize("seed", range(60))
def test_any_settings_give_the_sequential_result(site, seed):
    rng = random.Random(seed)
    step, oracle = list(JOBS.values())[seed % len(JOBS)]
    # One case in six is large enough to spill under the smallest memory limit.
    large = seed % 6 == 0
    files = [make_file(rng, 300_000 if large else rng.choice([1, 5, 300])) for _ in range(1 if large else 3)]
    for index, data in enumerate(files):
        suffix, pack = rng.choice(
            [("", bytes)] * 3 + ([] if large else [(".gz", gzip.compress), (".bz2", bz2.compress)])
        )
        site.write(f"in/{index}{suffix}", pack(data))
    split = rng.choice([1 << 21, 1 << 30]) if large else max(1, sum(map(len, files)) // rng.choice([1, 7, 90]))
    partition = {"count": rng.choice([1, 2, 7]), "method": rng.choice(["Hash", "Range"])}
    site.job({**step, "partition": partition}, input={"splitSize": split})

    site.run("--memory", "80Mi")
    parts, expected = site.parts(), reference(files, *oracle)
    if partition["count"] == 1 or partition["method"] == "Range":
        assert site.lines() == expected
    else:
        places = {line: place for place, line in enumerate(expected)}
        assert sorted(site.lines()) == sorted(expected)
        assert all((order := [places[line] for line in part.split(b"\n")[:-1]]) == sorted(order) for part in parts)
    site.run("--overwrite", "--workers", rng.randrange(2, 5))
    assert site.parts() == parts


@pytest.mark.parametrize("size", [1, 2, 3, 4, 7])
def test_a_split_may_begin_at_any_byte(site, size):
    site.write("in/a", b"\xef\xbb\xbfab\r\n\n\r\nlonger line\nc\rd\n\ne")
    site.job({}, input={"splitSize": size}).run()
    assert site.output() == b"ab\n\n\nlonger line\nc\rd\n\ne\n"


def test_more_runs_than_fit_in_one_merge(site):
    lines = [b"%04d%s" % (index * 7919 % 100, bytes([65 + index % 26]) * 1_000_000) for index in range(60)]
    site.write("in/a", b"\n".join(lines))
    site.job({**SORT, "partition": {"count": 1}}, input={"splitSize": "2Mi"}).run("--memory", "80Mi")
    assert site.lines() == sorted(lines)


def test_equal_keys_spread_over_ranges_and_keep_their_order(site):
    data = b"".join(b"same\t%d\n" % index for index in range(200_000))
    site.write("in/a", data)
    site.job({**SORT, "partition": {"method": "Range", "count": 4}}, input={"splitSize": "100k"}).run()
    assert site.output() == data and max(map(len, site.parts())) < len(data) / 2


def test_a_chain_equals_its_steps_as_jobs(site):
    data = text(1, 30_000, vocabulary=20_000)
    site.write("in/a", data)
    swap = {"map": sh("awk '{print $2 \"\\t\" $1}'"), "reduce": {"function": "count"}, "partition": {"count": 1}}
    site.job(WORD_COUNT, swap).run()
    expected = count_words(*values(count_words(data), 1))
    assert site.lines() == expected
    for output in [{"format": "Records"}, {"format": "Records", "compression": "Zstd"}, {"compression": "Gzip"}]:
        site.job(WORD_COUNT, output={"url": "middle", **output}).run("--overwrite")
        site.job(swap, input={"url": "middle", "format": output.get("format"), "splitSize": 9000}).run("--overwrite")
        assert site.lines() == expected


@pytest.mark.parametrize(
    "data, steps, expected",
    [
        (
            "a\t5\nb\t1\nc\t9\n",
            [
                {
                    "map": {"function": "select", "args": {"key": 1, "value": 2}},
                    "key": SECONDARY | {"groupFields": 2},
                    **SORT,
                }
            ],
            "c\t9\na\t5\nb\t1\n",
        ),
        (
            "a\tx\t1\na\ty\t2\n",
            [{"key": {"fields": 2}, "reduce": {"function": "sum"}}, {"reduce": {"function": "count"}}],
            "a\t2\n",
        ),
        (
            "a,4\na,6\n",
            [
                {"key": {"separator": ","}, "reduce": {"function": "sum"}},
                {"map": {"function": "grep", "args": {"pattern": "a,10"}}},
            ],
            "a,10\n",
        ),
        (
            "a,1\na,2\n",
            [{"key": {"separator": ",", "alwaysSeparate": True}, "combine": sh("cat"), "reduce": {"function": "sum"}}],
            "a\t3\n",
        ),
    ],
)
def test_a_functions_record_is_cut_as_the_same_line_would_be(site, data, steps, expected):
    site.write("in/a", data)
    site.job(*steps).run()
    assert site.output().decode() == expected
