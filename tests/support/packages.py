"""Small Python packages, and an index on the loopback that serves them."""

import functools
import http.server
import io
import os
import threading
import zipfile


def wheel(name, version, source, requires=()):
    """The file name and the bytes of a wheel that holds the one module `name`."""
    info = f"{name}-{version}.dist-info"
    dependencies = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    files = {
        f"{name}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{dependencies}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return f"{name}-{version}-py3-none-any.whl", data.getvalue()


def stemmer_wheels(version):
    """`stemmer.stem` cuts words to a length that it takes from its own dependency: one more than the version."""
    source = "from stemlength import LENGTH\ndef stem(word):\n    return word[:LENGTH]\n"
    return [
        wheel("stemmer", version, source, requires=[f"stemlength=={version}"]),
        wheel("stemlength", version, f"LENGTH = {version + 1}\n"),
    ]


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(self.path)

    def log_message(self, *_):
        pass


class Index(http.server.ThreadingHTTPServer):
    """A folder for each package. The server's own listings are the pages that installers expect."""

    def __init__(self, folder):
        folder.mkdir()
        super().__init__(("127.0.0.1", 0), functools.partial(Handler, directory=folder))
        self.folder = folder
        self.requests = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def settings(self, cache):
        """The variables that make this the only index, and `cache` the only cache."""
        pip = {"PIP_INDEX_URL": self.url, "PIP_EXTRA_INDEX_URL": "", "PIP_CONFIG_FILE": os.devnull}
        return {**pip, "UV_INDEX_URL": self.url, "UV_NO_CONFIG": "1", "XDG_CACHE_HOME": str(cache)}

    def publish(self, wheels):
        for file_name, data in wheels:
            package = self.folder / file_name.split("-")[0]
            package.mkdir(exist_ok=True)
            (package / file_name).write_bytes(data)


# A job with a helper package and a dependency. Its URLs are the parameters `source` and `target`.
STEMS_JOB = {
    "stems.py": """\
# /// script
# requires-python = ">=3.11"
# dependencies = [
#   "mapreduce-operator",  # Every slot has it, so no index is asked for it.
#   "stemmer",
# ]
# ///
import mapreduce as mr
from helpers.text import stems

job = mr.lines(mr.param("source", "in")).map(stems).reduce(mr.sum).write(mr.param("target", "out"))
""",
    "helpers/__init__.py": "",
    "helpers/text.py": """\
import os
import subprocess

import stemmer

def stems(line):
    if line == "HOLD" and "HOLD" in os.environ:
        subprocess.run(["bash", "-c", os.environ["HOLD"]], check=True)
    for word in line.split():
        yield stemmer.stem(word), 1
""",
}


def stem_words(data, version):
    """The words as that version of `stemmer` cuts them."""
    return b" ".join(word[: version + 1] for word in data.split())
