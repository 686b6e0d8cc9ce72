"""The chart as Helm renders it, with no cluster."""

import pytest
import yaml
from support.jobs import ROOT
from support.kube import call

CHART = ROOT / "charts/mapreduce-operator"
OPENSHIFT = ["--api-versions", "security.openshift.io/v1"]


def render(*flags, **options):
    return call("helm", "template", "mapreduce", CHART, "--set", "crds.install=false", *flags, **options)


def of_kind(kind, rendered):
    return [entry for entry in yaml.safe_load_all(rendered) if entry and entry["kind"] == kind]


def operators_pod(rendered):
    return of_kind("Deployment", rendered)[0]["spec"]["template"]["spec"]


@pytest.mark.parametrize(
    ("flags", "user"),
    [
        ([], 65532),
        (OPENSHIFT, None),
        (["--set", "openShift=true"], None),
        ([*OPENSHIFT, "--set", "openShift=false"], 65532),
    ],
)
def test_the_user_id_is_left_to_openshift(flags, user):
    pod = operators_pod(render(*flags))
    context = pod["securityContext"]
    assert context["runAsNonRoot"]
    assert context.get("runAsUser") == context.get("runAsGroup") == user
    for_jobs = [flag for flag in pod["containers"][0]["args"] if flag.startswith("--run-as-user")]
    assert for_jobs == ([f"--run-as-user={user}"] if user else [])


def test_with_an_existing_ca_each_render_is_the_same():
    assert render() != render()
    rendered = render("--set", "ca.existingSecret=mine")
    assert rendered == render("--set", "ca.existingSecret=mine")
    assert of_kind("Secret", rendered) == []
    assert operators_pod(rendered)["volumes"][0]["secret"]["secretName"] == "mine"


def test_it_renders_without_the_values_that_an_earlier_release_lacks():
    """`helm upgrade --reuse-values` gives a new value no default."""
    assert of_kind("Secret", render("--set", "ca=null", "--set", "openShift=null"))


def test_a_kubernetes_that_is_too_old_is_refused_by_name():
    assert of_kind("Deployment", render("--kube-version", "1.30.0-eks-1"))
    assert "requires kubeVersion: >=1.30" in render("--kube-version", "1.29.9", check=False)
