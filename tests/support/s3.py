"""A bucket on the test S3 server, seen through an independent client, and a proxy that injects faults."""

import http.client
import http.server
import os
import re
import socket
import struct
import threading
import urllib.parse
import uuid

import boto3


def client():
    # boto3 would keep the first keys that it finds, and the cluster's server has others than ours.
    keys = {name.lower(): os.environ[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")}
    return boto3.client("s3", endpoint_url=os.environ["AWS_ENDPOINT"], **keys)


class Bucket:
    def __init__(self):
        self.s3 = client()
        self.name = f"test-{uuid.uuid4().hex[:12]}"
        self.s3.create_bucket(Bucket=self.name)

    def url(self, key):
        return f"s3://{self.name}/{key}"

    def put(self, key, data):
        self.s3.put_object(Bucket=self.name, Key=key, Body=data)

    def get(self, key):
        return self.s3.get_object(Bucket=self.name, Key=key)["Body"].read()

    def keys(self, prefix=""):
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=prefix)
        return [entry["Key"] for page in pages for entry in page.get("Contents", [])]

    def parts(self, folder="out"):
        return [self.get(key) for key in self.keys(f"{folder}/part-")]

    def sorted_lines(self, folder="out"):
        return sorted(b"".join(self.parts(folder)).splitlines())

    def contents(self, folder="out"):
        """Each file of an output but those under `_work/`, by its name."""
        keys = [key for key in self.keys(f"{folder}/") if not key.startswith(f"{folder}/_work/")]
        return {key.removeprefix(f"{folder}/"): self.get(key) for key in keys}

    def uploads(self, key):
        return self.s3.list_multipart_uploads(Bucket=self.name, Prefix=key).get("Uploads", [])

    def remove(self):
        keys = self.keys()
        for start in range(0, len(keys), 1000):
            objects = [{"Key": key} for key in keys[start : start + 1000]]
            self.s3.delete_objects(Bucket=self.name, Delete={"Objects": objects})


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def forward(self):
        """Passes the request on, and returns the reply without sending it."""
        upstream = http.client.HTTPConnection(urllib.parse.urlsplit(os.environ["AWS_ENDPOINT"]).netloc)
        upstream.request(self.command, self.path, self.body, dict(self.headers))
        reply = upstream.getresponse()
        body = reply.read()
        upstream.close()
        if self.command == "POST" and re.search(r"\?uploads", self.path):
            self.server.upload_keys.add(self.key)
        return reply.status, body, reply.getheaders()

    def serve(self):
        length = int(self.headers.get("Content-Length", 0))
        self.body = self.rfile.read(length)
        reply = self.server.hook(self) if len(self.body) == length else None
        if reply is None:
            self.close_connection = True
            return
        status, body, headers = reply
        self.send_response_only(status)
        for name, value in headers:
            if self.command == "HEAD" or name.lower() not in ("content-length", "transfer-encoding"):
                self.send_header(name, value)
        if self.command != "HEAD" or not headers:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = serve

    def reset(self):
        """Ends the connection with a TCP reset. The request can still be forwarded."""
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        os.close(self.connection.detach())

    @property
    def key(self):
        """The object's key, or nothing for a request to the bucket."""
        return urllib.parse.unquote(self.path.split("?")[0]).removeprefix("/").partition("/")[2]

    @property
    def query(self):
        return dict(urllib.parse.parse_qsl(self.path.partition("?")[2], keep_blank_values=True))

    @property
    def writes(self):
        return self.command not in ("GET", "HEAD")

    @property
    def is_about_claim(self):
        return self.key.endswith("_work/claim")

    @property
    def completes(self):
        return self.command == "POST" and "uploadId" in self.query


class Proxy(http.server.ThreadingHTTPServer):
    """`hook(request)` returns a status, a body and headers, or None to drop the connection."""

    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.hook = Handler.forward
        self.upload_keys = set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, *_):
        """Clients are killed on purpose."""

    def open_uploads(self, bucket):
        return [upload["Key"] for key in list(self.upload_keys) for upload in bucket.uploads(key)]


def error(status, code):
    return status, f"<Error><Code>{code}</Code><Message>as planned</Message></Error>".encode(), []
