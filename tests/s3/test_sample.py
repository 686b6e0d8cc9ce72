"""What a run with `--sample` asks of a store."""

from support.jobs import cli


def test_a_sample_reads_few_files_and_nothing_of_the_output(site, bucket, proxy):
    # A map asks for the next few dozen small files ahead of time.
    files = 200
    for number in range(files):
        bucket.put(f"in/{number:02}", f"{number}\n".encode() * 2)
    asked = []

    def note(request):
        asked.append((request.command, request.path))
        return request.forward()

    proxy.hook = note
    site.job(
        {}, input={"url": bucket.url("in")}, output={"url": bucket.url("result")}, reuse={"url": bucket.url("kept")}
    )
    assert cli("run", site.file, "--sample", 3, env=site.env).stdout == b"0\n0\n1\n"
    assert {command for command, _ in asked} <= {"GET", "HEAD"}
    assert not any("result" in path or "kept" in path for _, path in asked)
    assert 0 < sum("/in/" in path for _, path in asked) < files / 2
