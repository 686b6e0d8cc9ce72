"""A Python job's packages, from an index on the loopback."""

import platform
import sys
import venv
from pathlib import Path

import pytest
from support.jobs import cli, count_words, text
from support.packages import STEMS_JOB, Index, stem_words, stemmer_wheels

DATA = text(1, 200)


@pytest.fixture
def index(site):
    """The only index that installers see. They find pip and no uv."""
    index = Index(site.folder / "index")
    index.publish(stemmer_wheels(1))
    site.env = {name: value for name, value in site.env.items() if not name.startswith(("PIP_", "UV_"))}
    site.env.update(index.settings(cache=site.folder / "cache"), PATH=str(site.folder / "bin"))
    site.write("in/a", DATA)
    yield index
    index.shutdown()


def put_on_path(site, program):
    (site.folder / "bin").mkdir(exist_ok=True)
    (site.folder / "bin" / program.name).symlink_to(program)


@pytest.fixture(params=["pip", "uv"])
def installer(request, site):
    if request.param == "uv":
        put_on_path(site, Path(sys.executable).with_name("uv"))
    return request.param


def write_stems_job(site):
    for name, source in STEMS_JOB.items():
        site.write(name, source)
    site.file = site.folder / "stems.py"


def test_a_scripts_packages_are_installed_once_and_keep_their_versions(site, index, installer):
    write_stems_job(site)
    assert "installing stemmer" in site.run("--workers", "2")["stderr"]
    assert sorted(site.lines()) == count_words(stem_words(DATA, 1))
    [mark] = site.folder.glob("cache/mapreduce/packages/*/stemmer-1.dist-info/INSTALLER")
    assert mark.read_text().strip() == installer

    index.publish(stemmer_wheels(2))
    index.requests.clear()
    site.run("--overwrite")
    assert sorted(site.lines()) == count_words(stem_words(DATA, 1))
    assert index.requests == []


def test_yaml_names_its_module_and_packages(site, index):
    write_stems_job(site)
    site.file = site.folder / "job.yaml"
    step = {"map": {"python": "helpers.text:stems"}, "reduce": {"function": "sum"}}
    index.publish(stemmer_wheels(2))
    site.job(step, files=[{"name": "helpers", "url": "helpers"}], python={"requirements": ["stemmer<3"]}).run()
    assert sorted(site.lines()) == count_words(stem_words(DATA, 2))


def test_commands_import_the_packages_too(site, index):
    script = "import stemmer, sys; sys.stdin.read(); print(stemmer.stem('abcdef'))"
    site.job({"map": {"command": [sys.executable, "-c", script]}}, python={"requirements": ["stemmer"]}).run()
    assert set(site.lines()) == {b"ab"}


def test_a_package_that_the_index_lacks_is_named_once(site, index, installer):
    site.file = site.write("job.py", '# /// script\n# dependencies = ["stemer"]\n# ///\n')
    stderr = site.run(expect=2)["stderr"]
    assert stderr.count("cannot install stemer; check the names and versions") == 1
    assert list(site.folder.glob("cache/mapreduce/packages/*")) == []


def test_a_package_that_the_index_lacks_fails_a_yaml_job_at_once(site, index):
    failure = site.job({}, python={"requirements": ["stemer"]}).failure()
    assert "cannot install stemer" in failure["message"]
    assert index.requests == ["/stemer/"]


def test_with_no_installer_the_message_names_both(site, index):
    venv.create(site.folder / "bare", symlinks=True)
    site.env["MAPREDUCE_PYTHON"] = str(site.folder / "bare/bin/python")
    write_stems_job(site)
    assert "neither uv nor pip; install one of them" in site.run(expect=2)["stderr"]


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ('# dependencies = "stemmer"\n# ///\n', "in the `# /// script` block"),
        ('# dependencies = ["stemmer"]\n', "`# ///` at its end"),
        ('# dependencies = ["--pre"]\n# ///\n', "must name one package"),
        ('# requires-python = "3.12"\n# ///\n', 'as ">=3.12" does'),
        ('# requires_python = ">=3.11"\n# ///\n', "unknown field `requires_python`"),
    ],
)
def test_a_mistake_in_the_metadata_is_named(site, index, block, message):
    site.write("job.py", f"# /// script\n{block}")
    assert message in cli("validate", site.folder / "job.py", expect=2, env=site.env).stderr
    assert index.requests == []


def write_job_for(site, versions, dependencies="[]"):
    block = f'# /// script\n# requires-python = "{versions}"\n# dependencies = {dependencies}\n# [tool.uv]\n# ///\n'
    job = 'import mapreduce as mr\njob = mr.lines("in").write("out")\n'
    return site.write("job.py", block + job)


@pytest.mark.parametrize("versions", [">=3.11, <4", "~=3.11", "==3.*", f"=={platform.python_version()}"])
def test_a_python_that_fits_requires_python_reads_the_job(site, index, versions):
    cli("validate", write_job_for(site, versions), env=site.env)


@pytest.mark.parametrize("versions", [">=3.99", "<3.11", f"!={platform.python_version()}"])
def test_a_python_that_does_not_fit_is_refused_before_any_install(site, index, versions):
    site.file = write_job_for(site, versions, dependencies='["stemmer"]')
    [message] = site.run(expect=2)["stderr"].splitlines()
    assert f'"{versions}", but {sys.executable} is Python {platform.python_version()}; install' in message
    assert index.requests == []


@pytest.mark.parametrize(("program", "message"), [("/no/python", "cannot start"), ("/bin/true", "is something else")])
def test_requires_python_hides_no_fault_of_the_interpreter(site, program, message):
    site.env["MAPREDUCE_PYTHON"] = program
    assert message in cli("validate", write_job_for(site, ">=3.11"), expect=2, env=site.env).stderr
