"""libarchive, libcurl and libpq are loaded only by the runs that need them."""

import zipfile

import pytest
from harness import ids, outcomes


@pytest.fixture
def without_libraries(project, tmp_path_factory):
    """Empty files hide the system's."""
    folder = tmp_path_factory.mktemp("libraries")
    for name in "libarchive.so.13", "libcurl.so.4", "libpq.so.5":
        (folder / name).touch()
    project.env["LD_LIBRARY_PATH"] = str(folder)
    return project


def test_a_zip_waits_for_libarchive_and_other_files_load(without_libraries):
    project = without_libraries
    project.configure({"match": "*"})
    project.drop("a.csv", "id\n1\n")
    with zipfile.ZipFile(project.inbox / "b.zip", "w") as archive:
        archive.writestr("b.csv", "id\n2\n")
    files = project.run(status=1)
    assert (files["a.csv"]["outcome"], files["b.zip"]["outcome"]) == ("loaded", "failed")
    assert "install or upgrade libarchive.so.13" in files["b.zip"]["reason"]
    assert project.files("inbox") == ["b.zip"]

    project.env.clear()
    assert outcomes(project) == {"b.zip": "loaded"}
    assert ids(project) == [1, 2]


@pytest.mark.parametrize(
    "library, rule, top",
    [
        ("libcurl.so.4", {}, {"alerts": [{"type": "webhook", "url": "http://127.0.0.1:9/"}]}),
        ("libcurl.so.4", {}, {"archive": "s3://bucket/archive"}),
        ("libpq.so.5", {}, {"state": "postgresql://127.0.0.1:9/db"}),
        (
            "libpq.so.5",
            {"sink": {"type": "postgres", "url": "postgresql://127.0.0.1:9/db", "table": "t"}},
            {},
        ),
    ],
)
def test_a_config_that_needs_a_missing_library_names_it(without_libraries, library, rule, top):
    project = without_libraries
    project.env |= {
        "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
        "AWS_ACCESS_KEY_ID": "id",
        "AWS_SECRET_ACCESS_KEY": "key",
    }
    project.configure(rule, **top)
    project.drop("a.csv", "id\n1\n")
    assert f"install or upgrade {library}" in project.ctl("run", status=3).stderr
    assert project.files("inbox") == ["a.csv"]
