"""Real S3 servers on the loopback. tests/install brings their programs from conda-forge."""

import contextlib
import glob
import os
import socket
import subprocess

import boto3
import botocore.config
import botocore.exceptions
import pytest

from support.jobs import until

TOOLS = os.environ.get("CLUSTER_TOOLS", "/var/tmp/mapreduce-test-tools")
# Garage accepts only keys of this shape, and the others accept any.
ACCESS_KEY = "GK" + "0123456789ab" * 2
SECRET_KEY = "0123456789abcdef" * 4
REGION = "us-east-1"


def on_stores(*names):
    """Runs a test on each of these servers. A test with no such mark runs on MinIO."""
    return pytest.mark.parametrize("store", names, indirect=True)


# For tests whose result can depend on the server.
on_each_output_store = on_stores("minio", "seaweedfs")


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


class Server:
    """A server's process, with its data and its log in `folder`."""

    def __init__(self, folder):
        self.folder = folder
        self.process = None
        self.port = None

    @property
    def env(self):
        """The variables by which a client finds this server."""
        return {
            "AWS_ENDPOINT": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": REGION,
        }

    def spawn(self, program, *args, **env):
        command = [f"{TOOLS}/common/bin/{program}", *args]
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen(
                command, cwd=self.folder, env={"HOME": str(self.folder), **env}, stdout=log, stderr=log
            )

    def wait_for(self, condition):
        def is_met():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            return condition()

        until(is_met, pause=0.2)

    def stores_an_object(self):
        s3 = boto3.client(
            "s3",
            endpoint_url=self.env["AWS_ENDPOINT"],
            region_name=REGION,
            aws_access_key_id=ACCESS_KEY,
            aws_secret_access_key=SECRET_KEY,
            config=botocore.config.Config(retries={"total_max_attempts": 1}),
        )
        try:
            if not s3.list_buckets()["Buckets"]:
                s3.create_bucket(Bucket="ready")
            return s3.put_object(Bucket="ready", Key="ready", Body=b"ready")
        except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            return False

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Minio(Server):
    def start(self):
        [self.port] = free_ports(1)
        self.spawn(
            "minio",
            "server",
            f"--address=127.0.0.1:{self.port}",
            "data",
            MINIO_ROOT_USER=ACCESS_KEY,
            MINIO_ROOT_PASSWORD=SECRET_KEY,
            MINIO_UPDATE="off",
            MINIO_BROWSER="off",
        )


class SeaweedFs(Server):
    def start(self):
        parts = ["s3", "master", "volume", "filer"]
        names = [f"{part}.{port}" for part in parts for port in ("port", "port.grpc")]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.port = ports["s3.port"]
        self.ports = ports.values()
        self.spawn(
            "weed",
            "server",
            f"-dir={self.folder}",
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-master.telemetry=false",
            "-master.peers=none",
            "-s3",
            "-s3.port.iceberg=0",
            "-s3.localSocket=s3.sock",
            "-filer.localSocket=filer.sock",
            # Each bucket takes volumes of its own, and the default allows only eight.
            "-volume.max=10000",
            *(f"-{name}={port}" for name, port in ports.items()),
            AWS_ACCESS_KEY_ID=ACCESS_KEY,
            AWS_SECRET_ACCESS_KEY=SECRET_KEY,
            WEED_MASTER_VOLUME_GROWTH_COPY_1="1",
        )

    def stop(self):
        super().stop()
        # SeaweedFS has no setting for where these go.
        for port in self.ports:
            for path in glob.glob(f"/tmp/seaweedfs-*-{port}.sock"):
                os.remove(path)


class Garage(Server):
    def start(self):
        self.port, rpc_port = free_ports(2)
        config = f"""
            metadata_dir = "{self.folder}/meta"
            data_dir = "{self.folder}/data"
            replication_factor = 1
            rpc_bind_addr = "127.0.0.1:{rpc_port}"
            rpc_public_addr = "127.0.0.1:{rpc_port}"
            rpc_secret = "{SECRET_KEY}"
            [s3_api]
            s3_region = "{REGION}"
            api_bind_addr = "127.0.0.1:{self.port}"
        """
        (self.folder / "garage.toml").write_text(config)
        self.spawn("garage", "--config=garage.toml", "server")
        self.wait_for(lambda: self.admin("status", check=False).returncode == 0)
        node = self.admin("node", "id", "--quiet").stdout.split("@")[0]
        self.admin("layout", "assign", "--zone=here", "--capacity=1G", node)
        self.admin("layout", "apply", "--version=1")
        self.admin("key", "import", "--yes", ACCESS_KEY, SECRET_KEY)
        self.admin("key", "allow", "--create-bucket", ACCESS_KEY)

    def admin(self, *args, check=True):
        command = [f"{TOOLS}/common/bin/garage", "--config=garage.toml", *args]
        return subprocess.run(command, cwd=self.folder, check=check, capture_output=True, text=True)


SERVERS = {"minio": Minio, "seaweedfs": SeaweedFs, "garage": Garage}


@contextlib.contextmanager
def running(name, folder):
    """The server of this name, once it can store an object."""
    server = SERVERS[name](folder)
    try:
        server.start()
        # A new SeaweedFS takes its first write, and then holds the next until it has warmed up.
        for _ in range(2):
            server.wait_for(server.stores_an_object)
        yield server
    finally:
        server.stop()
