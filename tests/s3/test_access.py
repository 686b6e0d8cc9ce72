"""Names, credentials and endpoints. Every endpoint here is on the loopback."""

import json
import os
import socket
import ssl
import subprocess

import pytest
from support.jobs import WORD_COUNT, cli, count_words, text
from support.s3 import Proxy, error


def job(site, bucket, step=None, s3=None, url="in"):
    return site.job(step or {}, input={"url": bucket.url(url), "s3": s3}, output={"url": bucket.url("out"), "s3": s3})


def test_odd_keys_are_read_and_markers_are_not_data(site, bucket):
    names = ["in/100%.txt", "in/a #1.txt", "in/a%20b", "in/sub/[x].txt", "in/日本語"]
    for key in [*names, "in/_SUCCESS", "in/.hidden/x", "input"]:
        bucket.put(key, key.encode() + b"\n")
    bucket.put("in/empty/", b"")
    job(site, bucket).run()
    assert b"".join(bucket.parts()).decode().splitlines() == names
    job(site, bucket, {"reduce": {"function": "count"}}).run("--overwrite", "--set", "inputs.0.format=WholeFile")
    assert bucket.sorted_lines() == [f"{bucket.url(name)}\t1".encode() for name in names]
    job(site, bucket, url="in/*/*.txt").run("--overwrite")
    assert cli("cat", bucket.url("out").replace("s3:", "s3a:")).stdout == b"in/sub/[x].txt\n"


def test_large_objects_give_the_bytes_of_a_local_run(site, bucket):
    data = site.write("in/a", text(1, 30_000) * 20).read_bytes()
    bucket.put("in/a", data)
    steps = [{}, {"reduce": {"function": "identity"}, "partition": {"count": 2, "method": "Range"}}]
    site.job(*steps, input={"splitSize": "9Mi"}).run()
    site.run("--input", bucket.url("in"), "--output", bucket.url("out"))
    assert bucket.parts() == site.parts() and len(data) > 20 << 20
    assert bucket.keys("out/_") == ["out/_SUCCESS", "out/_work/claim"]


def test_mistakes_are_named_and_leave_nothing(site, bucket):
    bucket.put("in/a", b"a\n")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        cases = [
            ("none", {}, "no input matches"),
            ("in", {"AWS_SECRET_ACCESS_KEY": "hunter2"}, "SignatureDoesNotMatch"),
            ("in", {"AWS_ACCESS_KEY_ID": "hunter2"}, "InvalidAccessKeyId"),
            ("in", {"AWS_SECRET_ACCESS_KEY": "hunter2\n"}, "line break"),
            ("in", {"AWS_ENDPOINT": f"http://127.0.0.1:{unused.getsockname()[1]}"}, "cannot reach the S3 endpoint"),
        ]
        for url, settings, cause in cases:
            site.env = {**os.environ, **settings}
            status = job(site, bucket, url=url).run(expect=1)
            assert cause in status["failure"]["message"] and "hunter2" not in json.dumps(status)
    site.env = dict(os.environ)
    assert "NoSuchBucket" in site.run("--input", "s3://no-such-bucket/in", expect=1)["failure"]["message"]
    assert bucket.keys() == ["in/a"]


@pytest.mark.parametrize("side", ["input", "output"])
def test_each_side_has_its_own_endpoint_and_region(site, proxy, side):
    site.write("in/a", "a\n")
    own, signatures = Proxy(), []
    proxy.hook = lambda request: error(403, "AccessDenied")
    own.hook = lambda request: signatures.append(request.headers["Authorization"]) or error(403, "AccessDenied")
    site.env.pop("AWS_ALLOW_HTTP", None)
    site.job({}, **{side: {"url": "s3://bucket/key", "s3": {"endpoint": own.url, "region": "own-1"}}}).run(expect=1)
    own.shutdown()
    assert {signature.split("/")[2] for signature in signatures if signature} == {"own-1"}


@pytest.fixture
def keyless(site, bucket):
    """A site with no keys, and a mock of the metadata service and of STS that gives them."""
    bucket.put("in/a", b"a b a\n")
    mock, keys = Proxy(), [site.env.pop(name) for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")]
    role = {"AccessKeyId": keys[0], "SecretAccessKey": keys[1], "Token": "", "Expiration": "2099-01-01T00:00:00Z"}
    mock.asked, mock.role = [], role

    def answer(request):
        mock.asked.append(request.path)
        return 200, json.dumps(role).encode() if request.path.endswith("/role") else b"role", []

    mock.hook = answer
    site.env["AWS_METADATA_ENDPOINT"] = mock.url
    yield mock
    mock.shutdown()


def test_the_metadata_service_is_asked_only_under_node_role(site, bucket, keyless):
    assert "no credentials" in job(site, bucket, WORD_COUNT).run(expect=1)["failure"]["message"]
    assert keyless.asked == []
    job(site, bucket, WORD_COUNT, {"nodeRole": True}).run()
    assert bucket.sorted_lines() == count_words(b"a b a") and keyless.asked


def test_an_anonymous_input(site, bucket, keyless):
    resources = [f"arn:aws:s3:::{bucket.name}{ending}" for ending in ("", "/*")]
    statement = {
        "Effect": "Allow",
        "Principal": "*",
        "Action": ["s3:GetObject", "s3:ListBucket"],
        "Resource": resources,
    }
    bucket.s3.put_bucket_policy(
        Bucket=bucket.name, Policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    )
    settings = {"anonymous": True, "endpoint": site.env.pop("AWS_ENDPOINT"), "region": "us-east-1"}
    site.env["AWS_ENDPOINT_URL_S3"] = keyless.url
    site.job({}, input={"url": bucket.url("in"), "s3": settings}).run()
    assert site.lines() == [b"a b a"] and keyless.asked == []


def test_web_identity_and_a_private_ca(site, bucket, keyless):
    openssl = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={0} -keyout {0}.key -out {0}"
    )
    signed = " -CA ca -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1"
    for command in [openssl.format("ca"), openssl.format("server") + signed]:
        subprocess.run(command.split(), cwd=site.folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(site.folder / "server", site.folder / "server.key")
    proxy, fields = Proxy(tls), {**keyless.role, "SessionToken": ""}
    credentials = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
    result = "AssumeRoleWithWebIdentityResult"
    reply = f"<R><{result}><Credentials>{credentials}</Credentials></{result}></R>"
    proxy.hook = lambda request: (
        (200, reply.encode(), [])
        if "my-token" in request.path + request.body.decode(errors="replace")
        else request.forward()
    )
    token = site.write("token", "my-token")
    site.env.update(
        AWS_WEB_IDENTITY_TOKEN_FILE=str(token), AWS_ROLE_ARN="arn:aws:iam::1:role/r", AWS_ENDPOINT_URL_STS=proxy.url
    )
    assert "certificate" in job(site, bucket, WORD_COUNT, {"endpoint": proxy.url}).run(expect=1)["failure"]["message"]
    job(site, bucket, WORD_COUNT, {"endpoint": proxy.url, "caBundle": (site.folder / "ca").read_text()}).run()
    assert bucket.sorted_lines() == count_words(b"a b a") and keyless.asked == []
    proxy.shutdown()


def test_an_input_is_safe_from_an_output_that_gets_the_same_endpoint_from_the_environment(site, bucket, proxy):
    bucket.put("in/a", b"a\n")
    site.job({}, input={"url": bucket.url("in")}, output={"url": bucket.url("out")}).run()
    site.job(
        {}, input={"url": bucket.url("out"), "s3": {"endpoint": f"{proxy.url}/"}}, output={"url": bucket.url("out")}
    )
    assert "overlaps" in site.run("--overwrite", expect=1)["failure"]["message"]


def test_a_jobs_literal_env_gives_the_master_and_the_workers_their_keys(site, bucket):
    bucket.put("in/a", b"a\n")
    secret = {"name": "AWS_SECRET_ACCESS_KEY", "value": site.env["AWS_SECRET_ACCESS_KEY"]}
    site.env["AWS_SECRET_ACCESS_KEY"] = "wrong"
    job(site, bucket).run("--set", f"env={json.dumps([secret])}")
    assert bucket.parts() == [b"a\n"]
