"""Names, credentials and endpoints. Every endpoint here is on the loopback."""

import json
import os
import socket
import ssl
import subprocess

import boto3
import pytest
from support.jobs import WORD_COUNT, cli, count_words, text
from support.s3 import Proxy, error
from support.stores import REGION, on_each_output_store, on_stores


def job(site, bucket, step=None, s3=None, url="in"):
    return site.job(step or {}, input={"url": bucket.url(url), "s3": s3}, output={"url": bucket.url("out"), "s3": s3})


@on_each_output_store
def test_odd_keys_are_read_and_markers_are_not_data(site, bucket):
    names = ["in/100%.txt", "in/a #1.txt", "in/a%20b", "in/a+b", "in/sub/[x].txt", "in/日本語"]
    for key in [*names, "in/_SUCCESS", "in/.hidden/x", "input"]:
        bucket.put(key, key.encode() + b"\n")
    bucket.put("in/empty/", b"")
    job(site, bucket).run()
    assert b"".join(bucket.parts()).decode().splitlines() == names
    job(site, bucket, {"reduce": {"function": "count"}}).run("--overwrite", "--set", "inputs.0.format=WholeFile")
    assert bucket.sorted_lines() == [f"{bucket.url(name)}\t1".encode() for name in names]
    job(site, bucket, url="in/*/*.txt").run("--overwrite")
    assert cli("cat", bucket.url("out").replace("s3:", "s3a:")).stdout == b"in/sub/[x].txt\n"


@on_each_output_store
def test_large_objects_give_the_bytes_of_a_local_run(site, bucket):
    data = site.write("in/a", text(1, 30_000) * 20).read_bytes()
    bucket.put("in/a", data)
    steps = [{}, {"reduce": {"function": "identity"}, "partition": {"count": 2, "method": "Range"}}]
    site.job(*steps, input={"splitSize": "9Mi"}).run()
    site.run("--input", bucket.url("in"), "--output", bucket.url("out"))
    assert bucket.parts() == site.parts() and len(data) > 20 << 20
    assert bucket.keys("out/_") == ["out/_SUCCESS", "out/_work/claim"]


@on_each_output_store
def test_mistakes_are_named_and_leave_nothing(site, bucket):
    bucket.put("in/a", b"a\n")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        cases = [
            ("none", {}, "no input matches"),
            ("in", {"AWS_SECRET_ACCESS_KEY": "hunter2"}, "SignatureDoesNotMatch"),
            ("in", {"AWS_ACCESS_KEY_ID": "hunter2"}, "InvalidAccessKeyId"),
            ("in", {"AWS_SECRET_ACCESS_KEY": "hunter2\n"}, "line break"),
            ("in", {"AWS_SERVER_SIDE_ENCRYPTION": "sse-c", "AWS_SSE_CUSTOMER_KEY_BASE64": "hunter2"}, "customer's key"),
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
        return 200, json.dumps({**role, "Code": "Success"}).encode() if request.path.endswith("/role") else b"role", []

    mock.hook = answer
    site.env.update(AWS_METADATA_ENDPOINT=mock.url, AWS_EC2_METADATA_SERVICE_ENDPOINT=mock.url)
    yield mock
    mock.shutdown()


def test_the_metadata_service_is_asked_only_under_node_role(site, bucket, keyless):
    assert "no credentials" in job(site, bucket, WORD_COUNT).run(expect=1)["failure"]["message"]
    assert keyless.asked == []
    job(site, bucket, WORD_COUNT, {"nodeRole": True}).run()
    assert bucket.sorted_lines() == count_words(b"a b a") and keyless.asked


def test_temporary_credentials_of_a_container_outlast_a_busy_service(site, bucket, keyless):
    sts = boto3.client("sts", endpoint_url=os.environ["AWS_ENDPOINT"], region_name=REGION)
    issued = sts.assume_role(RoleArn="arn:aws:iam::1:role/any", RoleSessionName="test")["Credentials"]
    keyless.role.update(
        AccessKeyId=issued["AccessKeyId"], SecretAccessKey=issued["SecretAccessKey"], Token=issued["SessionToken"]
    )
    answer, refusals = keyless.hook, [error(503, "SlowDown"), error(429, "TooManyRequests")]
    keyless.hook = lambda request: refusals.pop() if refusals else answer(request)
    site.env["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"{keyless.url}/container/role"
    job(site, bucket, WORD_COUNT).run()
    assert bucket.sorted_lines() == count_words(b"a b a")
    assert not refusals and set(keyless.asked) == {"/container/role"}


@pytest.fixture
def home(site, keyless):
    """A site whose only S3 settings will be the files in `.aws` of its own folder. Gives the endpoint."""
    for name in ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_REGION"]:
        del site.env[name]
    site.env["HOME"] = str(site.folder)
    # If a profile's endpoint were missed, the request would go here and not to AWS.
    site.env.update(HTTPS_PROXY=keyless.url, NO_PROXY="127.0.0.1")
    return site.env.pop("AWS_ENDPOINT")


def test_a_profile_gives_keys_region_and_endpoint_and_the_environment_comes_first(site, bucket, keyless, home):
    own, signers = Proxy(), set()

    def note_the_signer(request):
        if "Authorization" in request.headers:
            key, _, region = request.headers["Authorization"].split("Credential=")[1].split("/")[:3]
            signers.add((key, region))
        return request.forward()

    own.hook = note_the_signer
    key, secret = keyless.role["AccessKeyId"], keyless.role["SecretAccessKey"]
    site.write(".aws/config", f"[default]\nendpoint_url={home}\n[profile work]\nregion=own-1\nendpoint_url={own.url}\n")
    site.write(".aws/credentials", f"[work]\naws_access_key_id={key}\naws_secret_access_key={secret}\n")
    assert 'the profile "default"' in job(site, bucket).run(expect=1)["failure"]["message"]

    # The job's own `env` counts, although the command was not started with it.
    env = [{"name": "AWS_PROFILE", "value": "work"}]
    site.job(WORD_COUNT, input={"url": bucket.url("in")}, output={"url": bucket.url("out")}, env=env).run()
    assert bucket.sorted_lines() == count_words(b"a b a") and signers == {(key, "own-1")}

    signers.clear()
    site.env.update(AWS_ACCESS_KEY_ID="other", AWS_SECRET_ACCESS_KEY="other", AWS_REGION="own-2")
    site.run(expect=1)
    own.shutdown()
    assert signers == {("other", "own-2")} and keyless.asked == []


def test_a_profile_can_name_a_program_that_gives_credentials(site, bucket, keyless, home):
    credentials = site.write("credentials.json", json.dumps({**keyless.role, "Version": 1}))
    site.write(".aws/config", f"[default]\nendpoint_url={home}\ncredential_process=cat {credentials}\n")
    job(site, bucket, WORD_COUNT).run()
    assert bucket.sorted_lines() == count_words(b"a b a")
    credentials.unlink()
    status = job(site, bucket, s3={"nodeRole": True}).run(expect=1)
    assert "credential process failed" in status["failure"]["message"] and keyless.asked == []


def test_a_profile_cannot_have_the_metadata_service_asked_without_node_role(site, bucket, keyless, home):
    role = "role_arn=arn:aws:iam::123456789012:role/r\ncredential_source=Ec2InstanceMetadata\nregion=us-east-1"
    site.write(".aws/config", f"[default]\nendpoint_url={home}\n{role}\n")
    assert "Ec2InstanceMetadata" in job(site, bucket).run(expect=1)["failure"]["message"]
    assert keyless.asked == []


def test_a_damaged_profile_is_named(site, bucket, home):
    site.write(".aws/credentials", "[default\naws_secret_access_key=hunter2\n")
    status = job(site, bucket, s3={"endpoint": home}).run(expect=1)
    assert "AWS profiles" in status["failure"]["message"] and "hunter2" not in json.dumps(status)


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


def test_a_bucket_of_the_same_name_on_another_endpoint_is_another_store(site, bucket, servers):
    bucket.put("out/a", b"a\n")
    other = servers("seaweedfs").env["AWS_ENDPOINT"]
    s3 = boto3.client("s3", endpoint_url=other)
    s3.create_bucket(Bucket=bucket.name)
    site.job({}, input={"url": bucket.url("out")}, output={"url": bucket.url("out"), "s3": {"endpoint": other}}).run()
    assert s3.get_object(Bucket=bucket.name, Key="out/part-00000")["Body"].read() == b"a\n"


# MinIO would need a key server.
@on_stores("seaweedfs")
def test_every_new_object_asks_for_the_encryption_that_the_environment_names(site, bucket, proxy):
    bucket.put("in/a", b"a\n")
    site.env.update(AWS_SERVER_SIDE_ENCRYPTION="AES256")
    asked = {}

    def note(request):
        starts_upload = request.command == "POST" and "uploads" in request.query
        writes_whole = request.command == "PUT" and "uploadId" not in request.query
        if starts_upload or writes_whole:
            asked[request.key] = request.headers["x-amz-server-side-encryption"]
        return request.forward()

    proxy.hook = note
    job(site, bucket).run()
    assert {"out/part-00000", "out/_SUCCESS", "out/_work/claim"} <= set(asked) and set(asked.values()) == {"AES256"}


@pytest.mark.parametrize("payer", ["True", "1", "requester"])
def test_a_switch_has_several_spellings(site, bucket, proxy, payer):
    bucket.put("in/a", b"a\n")
    site.env["AWS_REQUEST_PAYER"] = payer
    payers = set()

    def note(request):
        if "Authorization" in request.headers:
            payers.add(request.headers["x-amz-request-payer"])
        return request.forward()

    proxy.hook = note
    site.job({}, input={"url": bucket.url("in")}).run()
    assert payers == {"requester"}
