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


def test_a_folder_in_s3_is_fetched_also_beside_an_entry_for_one_of_its_files(site, bucket):
    for name, data in FOLDER.items():
        bucket.put(f"code/{name}", data)
    bucket.put("code-old/show", b"another folder")
    second = json.dumps({"name": "show", "url": bucket.url("code/show")})
    job(site, bucket, bucket.url("code")).run("--set", f"files.1={second}")
    assert bucket.parts() == [b"nested\nhidden\n"]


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
