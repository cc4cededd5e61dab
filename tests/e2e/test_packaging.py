"""The main job, outside the checkout, by each way that the library is shipped."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, Project, need_tool

pytestmark = pytest.mark.exhaustive

QUICKLY = ["-Doptimization=0", "-Dwerror=true"]
BARE = ["-Dcurl=disabled", "-Dpostgres=disabled"]


def call(*argv: object, cwd: Path | None = None, **env: str) -> str:
    done = subprocess.run(
        [str(word) for word in argv], cwd=cwd, env=os.environ | env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def check_main_job(folder: Path, *argv: object, **env: str) -> None:
    project = Project(folder)
    project.configure({"name": "police"})
    project.drop("Police_1.csv", "id,zip\n1,02134\n")
    call(*argv, cwd=folder, **env)
    assert project.rows("police") == [{"id": 1, "zip": "02134"}]
    assert project.files("inbox") == []


@pytest.fixture
def repository(tmp_path):
    """The sources as they stand, committed to a repository of their own."""
    copy = tmp_path / "libingest"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", "build", "build-*"))
    git = [need_tool("git"), "-c", "user.name=tests", "-c", "user.email=tests@example.invalid"]
    for command in "init -q", "add -A", "commit -qm sources":
        call(*git, *command.split(), cwd=copy)
    return copy


def test_an_installed_library_is_found_by_pkg_config(tmp_path):
    call("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path / "root")
    (description,) = tmp_path.rglob("libingest.pc")
    (ingestctl,) = tmp_path.rglob("bin/ingestctl")
    found = {"PKG_CONFIG_PATH": str(description.parent)}
    query = ["pkg-config", f"--define-variable=prefix={ingestctl.parents[1]}", "--cflags", "--libs"]
    libraries = description.parents[1]

    flags = call(*query, "libingest", **found).split()
    call("cc", ROOT / "examples/embed.c", "-o", tmp_path / "shared", *flags)
    check_main_job(tmp_path / "a", tmp_path / "shared", LD_LIBRARY_PATH=str(libraries))
    check_main_job(tmp_path / "b", ingestctl, "run")
    assert [path.name for path in tmp_path.rglob("man1/*")] == ["ingestctl.1"]
    assert (libraries / "libingest.a").exists()


def test_the_tarball_builds_and_passes_its_tests_without_libcurl_and_libpq(tmp_path, repository):
    call("meson", "setup", "build", cwd=repository)
    call("meson", "dist", "-C", "build", "--no-tests", "--formats", "gztar", cwd=repository)
    call("tar", "-xf", *repository.glob("build/meson-dist/*.tar.gz"), "-C", tmp_path)
    (source,) = tmp_path.glob("libingest-*")
    call("meson", "setup", "build", *QUICKLY, *BARE, cwd=source)
    call("meson", "compile", "-C", "build", cwd=source)
    call("meson", "test", "-C", "build", "--print-errorlogs", cwd=source)
    ingestctl = source / "build/cli/ingestctl"
    program = ingestctl.read_bytes()
    assert b"libarchive.so" in program
    assert b"libcurl.so" not in program and b"libpq.so" not in program
    check_main_job(tmp_path / "job", ingestctl, "run")


def test_a_c11_meson_project_takes_it_as_a_subproject_from_a_git_url(tmp_path, repository):
    host = tmp_path / "host"
    (host / "subprojects").mkdir(parents=True)
    (host / "subprojects/libingest.wrap").write_text(
        f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = HEAD\n\n"
        "[provide]\ndependency_names = libingest\n"
    )
    (host / "meson.build").write_text(
        "project('host', 'c', default_options: 'c_std=c11')\n"
        "executable('host', 'embed.c', dependencies: dependency('libingest'),\n"
        "  override_options: 'c_std=c2x')\n"
    )
    shutil.copy(ROOT / "examples/embed.c", host)
    call("meson", "setup", "build", "--force-fallback-for=libingest", *QUICKLY, cwd=host)
    call("ninja", "-C", "build", "host", cwd=host)
    check_main_job(tmp_path / "job", host / "build/host")
