"""These tests need no cluster: each S3 server starts on the loopback when a test first asks for it."""

import contextlib
import functools

import pytest
from support.stores import running


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        yield functools.cache(lambda name: stack.enter_context(running(name, tmp_path_factory.mktemp(name))))


@pytest.fixture(autouse=True)
def store(request, servers, monkeypatch):
    """Points the environment, and so `site`, `bucket` and `proxy`, at a server. Gives its name."""
    name = getattr(request, "param", "minio")
    for variable, value in servers(name).env.items():
        monkeypatch.setenv(variable, value)
    return name
