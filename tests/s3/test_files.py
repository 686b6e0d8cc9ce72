"""Folders in a job's `files`."""

import json
import shutil

from support.jobs import cli

FOLDER = {
    "show": b"#!/bin/sh\ncat lib/package/__init__.py lib/.settings\n",
    "package/__init__.py": b"nested\n",
    ".settings": b"hidden\n",
}


def job(site, bucket, url):
    bucket.put("in/a", b"a\n")
    places = {"input": {"url": bucket.url("in")}, "output": {"url": bucket.url("out")}}
    return site.job({"map": {"command": ["lib/show"]}}, files=[{"name": "lib", "url": url}], **places)


def test_submit_brings_a_folder_along(site, bucket, api):
    for name, data in FOLDER.items():
        site.write(f"code/{name}", data)
    cli("submit", job(site, bucket, "code").file, "--detach", env=site.env)
    # What the cluster was given must run without this machine's folder.
    shutil.rmtree(site.folder / "code")
    site.file.write_text(json.dumps(api.created[-1][1]))
    site.run()
    assert bucket.parts() == [b"nested\nhidden\n"]
    assert bucket.keys("out/_work/") == ["out/_work/claim"]
