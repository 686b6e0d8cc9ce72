"""Jobs under the system's limits on open files and on memory."""

import json
import resource

import pytest
from support.jobs import SORT, cli


# Under the lower limit the maps need more than one pass, and make more groups than there are descriptors.
@pytest.mark.parametrize(("limit", "maps"), [(1024, 1100), (40, 900)])
def test_a_reduce_merges_more_maps_than_it_may_open_files(site, limit, maps):
    lines = [b"%02d\t%04d" % (number * 7 % 31, number) for number in range(maps)]
    site.write("in/a", b"".join(line + b"\n" for line in lines))
    site.job({**SORT, "partition": {"count": 1}}, input={"splitSize": len(lines[0]) + 1})

    def lower_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    # This much memory affords one slot, so the worker's own descriptors do not follow the machine's cores.
    done = cli("run", site.file, "--json", "--memory", "96Mi", env=site.env, preexec_fn=lower_limit)

    assert json.loads(done.stdout)["maps"]["total"] == maps
    assert site.lines() == sorted(lines, key=lambda line: line[:2])
