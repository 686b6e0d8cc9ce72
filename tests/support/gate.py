"""Holds a cluster job's tasks still, so that a fault meets the job in a known state and races no sleep."""

import json
import os
import shlex
import urllib.parse
from typing import NamedTuple

from .jobs import count_words, resource, text, until

# The default image has no HTTP client, but bash can open a socket.
WAIT = r"""
request() (
  exec 3<>/dev/tcp/{host}/{port}
  printf '%s\r\n' "$1 HTTP/1.0" "Host: {host}" "Content-Length: ${{#2}}" \
    "Content-Type: multipart/form-data; boundary=BOUNDARY" "" >&3
  printf %s "$2" >&3
  read -r _ status _ <&3
  [[ $status = 2?? ]]
) 2>/dev/null
arrival=$MAPREDUCE_POD_NAME/$mapreduce_task_id/$SRANDOM
form={form}
until request "POST /{bucket}" "${{form/'${{filename}}'/$arrival}}"; do sleep 0.3; done
until request "GET /{bucket}/{folder}/open" || request "GET /{bucket}/{folder}/passed/$arrival"; do sleep 0.3; done
"""


def form_data(fields):
    """The body of an upload of an empty file from a browser."""
    parts = [f'name="{name}"\r\n\r\n{value}' for name, value in fields.items()]
    parts.append('name="file"; filename="empty"\r\n\r\n')
    return "".join(f"--BOUNDARY\r\nContent-Disposition: form-data; {part}\r\n" for part in parts) + "--BOUNDARY--\r\n"


class Arrival(NamedTuple):
    """One run of a task's command."""

    pod: str
    task: str
    nonce: str


class Gate:
    """A task notes its arrival in the bucket, and waits until it is let through or the gate is open.

    The state is in S3, so it outlasts any pod or worker node. A task cannot sign requests, so anyone may read the
    gate, and the task gets a signed form for its note.
    """

    def __init__(self, bucket, name="job"):
        self.bucket = bucket
        self.folder = f"gates/{name}"
        anyone = {
            "Effect": "Allow",
            "Principal": "*",
            "Action": "s3:GetObject",
            "Resource": f"arn:aws:s3:::{bucket.name}/gates/*",
        }
        policy = {"Version": "2012-10-17", "Statement": [anyone]}
        bucket.s3.put_bucket_policy(Bucket=bucket.name, Policy=json.dumps(policy))

    def before(self, script, when="true"):
        """A program that waits at the gate if the shell condition `when` holds, and then runs `script`."""
        server = urllib.parse.urlsplit(os.environ["S3_ENDPOINT_IN_CLUSTER"])
        signed = self.bucket.s3.generate_presigned_post(self.bucket.name, self.folder + "/arrived/${filename}")
        wait = WAIT.format(
            host=server.hostname,
            port=server.port,
            bucket=self.bucket.name,
            folder=self.folder,
            form=shlex.quote(form_data(signed["fields"])),
        )
        return {"command": ["bash", "-c", f"if {when}; then {wait} fi; {script}"]}

    def arrivals(self):
        return self._listed("arrived")

    def waiting(self):
        """The arrivals that have not been let through, also those whose process has since died."""
        return self.arrivals() - self._listed("passed")

    def wait_for_pods(self, count):
        """Returns the waiting arrivals, once they come from `count` pods."""
        until(lambda: len({arrival.pod for arrival in self.waiting()}) == count, pause=0.3)
        return self.waiting()

    def let_through(self, arrivals):
        for arrival in arrivals:
            self.bucket.put(f"{self.folder}/passed/{'/'.join(arrival)}", b"")

    def open(self):
        self.bucket.put(f"{self.folder}/open", b"")

    def runs_of(self, task):
        return sum(arrival.task == task for arrival in self.arrivals())

    def _listed(self, state):
        return {Arrival(*key.split("/")[-3:]) for key in self.bucket.keys(f"{self.folder}/{state}/")}


class HeldJob:
    """A word count that stands still in its map phase: each worker has finished one map and is inside another."""

    WORKERS = 3
    MAPS = 12
    PARTS = 3
    LINES = 6000
    DATA = text(1, LINES)

    def __init__(self, ns, name="job", **fields):
        self.ns = ns
        self.name = name
        self.gate = Gate(ns.bucket, name)
        ns.bucket.put(f"{name}-in/a", self.DATA)
        step = {
            "map": self.gate.before("tr ' ' '\\n' | grep ."),
            "reduce": {"function": "count"},
            "partition": {"count": self.PARTS},
        }
        inputs = [{"url": ns.bucket.url(f"{name}-in"), "splitSize": len(self.DATA) // self.MAPS + 1}]
        workers = {"replicas": self.WORKERS, "slots": 1, "resources": {"requests": {"cpu": "100m", "memory": "256Mi"}}}
        ns.apply(resource(ns.spec(step, out=name, inputs=inputs, workers=workers, **fields), name))

        first = self.gate.wait_for_pods(self.WORKERS)
        self.gate.let_through(first)
        self.gate.wait_for_pods(self.WORKERS)
        ns.reaches(lambda status: status["maps"]["completed"] == self.WORKERS, name)
        ns.reaches(lambda status: status["workers"] == self.WORKERS, name)
        ns.wait_for_running("worker", name, self.WORKERS)
        self.finished_maps = {arrival.task for arrival in first}

    def finish(self):
        """Lets the job end, checks its output, and returns its status."""
        self.gate.open()
        status = self.ns.finished(self.name)
        assert self.ns.bucket.sorted_lines(self.name) == count_words(self.DATA)
        assert status["counters"]["mapInputRecords"] == self.LINES
        assert self.ns.bucket.uploads(f"{self.name}/") == []
        return status
