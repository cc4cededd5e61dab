"""The library in other people's programs: the C examples, the headers and the host's state."""

import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from harness import BUILD, LINEAGE, ROOT, Project, need_tool

HEADERS = sorted((ROOT / "include/ingest").glob("*.h"))
HELPERS = BUILD / "tests/unit/config"


def output(*command: str | Path, cwd: Path | None = None, **env: str) -> str:
    return subprocess.check_output(
        command, cwd=cwd, env={**os.environ, **env}, text=True, timeout=120
    )


def example(project: Project, name: str, *args: str) -> str:
    return output(BUILD / "examples" / name, *args, cwd=project.root)


@pytest.fixture(scope="module")
def settled(tmp_path_factory: pytest.TempPathFactory) -> dict[str, Project]:
    """The examples on default options, run at once as each waits for its files to settle."""
    names = ("embed", "router", "custom-sink")
    projects = {name: Project(tmp_path_factory.mktemp(name)) for name in names}
    for project in projects.values():
        project.drop("Police_1.csv", "incident_id,district\nA,4\n")
        project.drop("Police_2.csv", "incident_id,district\nA,4\n")
        project.drop("upload.json", '[{"incident_id": "B", "fine": 2.5}]')
        project.drop("notes.txt", "nothing to load")
    running = [subprocess.Popen(BUILD / "examples" / n, cwd=p.root) for n, p in projects.items()]
    assert [process.wait(timeout=120) for process in running] == [0, 0, 0]
    return projects


def test_the_short_program_loads_archives_and_quarantines(settled):
    project = settled["embed"]
    assert project.rows("police") == [{"incident_id": "A", "district": 4}]
    assert len(project.files("archive")) == 2
    assert "notes.txt" in project.files("quarantine")


def test_a_router_picks_rules_by_first_bytes(settled):
    project = settled["router"]
    assert project.rows("police") == [{"incident_id": "A", "district": 4}]
    assert project.rows("parking") == [{"incident_id": "B", "fine": 2.5}]
    assert "notes.txt" in project.files("quarantine")


def test_a_custom_sink_gets_each_file_once(settled):
    with closing(sqlite3.connect(settled["custom-sink"].root / "documents.db")) as db:
        rows = [json.loads(text) for (text,) in db.execute("SELECT * FROM documents")]
    assert sorted((row["incident_id"], row["fine"]) for row in rows) == [("A", None), ("B", 2.5)]


@pytest.mark.parametrize("name", ["custom-sink", "control-file"])
def test_the_example_plug_ins_pass_their_conformance_suites(project, name):
    example(project, name, "--check")
    assert len(project.files(".")) > 3


def test_a_control_file_carries_the_state_from_run_to_run(project):
    project.configure(after_load="keep")
    for name, value in (("a.csv", 1), ("b.csv", 2), ("c.csv", 1)):
        project.drop(name, f"n\n{value}\n")
        example(project, "control-file")
    assert project.rows() == [{"n": 1}, {"n": 2}]
    assert "c.csv" in str(json.loads((project.root / "control.json").read_text())["keys"])
    assert not (project.root / "state").exists()


def test_syslog_gets_every_event_once_across_runs(project):
    lines = []
    for value in (1, 2):
        project.drop(f"{value}.csv", f"n\n{value}\n")
        lines += output(HELPERS / "syslog-audit-to-stdout", cwd=project.root).splitlines()
    assert lines
    assert [json.loads(line) for line in lines] == project.audit()


@pytest.mark.threads
def test_another_thread_sees_progress_and_cancels(project):
    project.drop("a.csv", "n\n1\n2\n")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(BUILD / "examples/progress", cwd=project.root, **pipes) as process:
        seen = []
        for line in process.stdout:
            seen.append(line)
            if line.startswith("loaded"):
                break
        assert process.communicate("\n", timeout=60)[0] == "stopped\n"
    assert "t: 6 of 6 bytes\n" in seen
    assert seen[-1] == "loaded 2 rows\n"


@pytest.mark.parametrize("language", ["c11", "c23", "c++11", "c++23"])
@pytest.mark.exhaustive
def test_each_header_compiles_alone(language):
    compiler = "c++" if "++" in language else "cc"
    flags = f"-x {language[:-2]} -std={language} -Wall -Wextra -pedantic -Werror -fsyntax-only"
    assert output(need_tool(compiler), *flags.split(), "-I", ROOT / "include", *HEADERS) == ""


@pytest.mark.exhaustive
def test_the_shared_library_exports_its_headers_functions_and_no_more_under_a_soname():
    library = BUILD / "libingest/libingest.so"
    text = "".join(header.read_text() for header in HEADERS if header.name != "conformance.h")
    declared = set(re.findall(r"^INGEST_API [^(]*?(\w+)\(", text, re.M))
    symbols = output(need_tool("nm"), "--dynamic", "--defined-only", library)
    assert {line.split()[-1] for line in symbols.splitlines()} == declared
    assert "[libingest.so.0]" in output(need_tool("readelf"), "--dynamic", library, LC_ALL="C")


@pytest.mark.threads
def test_two_engines_on_two_threads_do_not_interfere(tmp_path):
    projects = [Project(tmp_path / name) for name in "ab"]
    for base, project in enumerate(projects):
        for n in range(20):
            project.drop(f"{n}.csv", f"v\n{base * 100 + n}\n")
    output(HELPERS / "host", *(project.root / "ingest.json" for project in projects), LC_ALL="C")
    for base, project in enumerate(projects):
        assert sorted(row["v"] for row in project.rows()) == [base * 100 + n for n in range(20)]


def test_a_hosts_locale_zone_and_handlers_neither_change_results_nor_get_changed(tmp_path):
    # Turkish has a decimal comma, and its capital I is not the capital of i.
    output(need_tool("localedef"), "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "comma")
    hosts = {
        "1.5": {"LC_ALL": "C", "TZ": "UTC"},
        "1,5": {"LC_ALL": "comma", "LOCPATH": str(tmp_path), "TZ": "XYZ-13:45"},
    }
    for spelling, env in hosts.items():
        project = Project(tmp_path / spelling)
        project.configure({"match": "INVOICE*.CSV", "expect_every": 90000.5}, rescan="1.5s")
        project.drop("invoice1.csv", "ID,cost,at\n1,0.1234567890123457,2026-04-01 23:30\n")
        project.drop("invoice2.csv", "id,cost,at\n2,1.5e-30,1 APRIL 2026 11:30 PM\n")
        first, *lines = output(HELPERS / "host", project.root / "ingest.json", **env).splitlines()
        assert first == spelling
        rows = [json.loads(line) for line in lines if line.startswith("{")]
        assert sorted([v for k, v in row.items() if k not in LINEAGE] for row in rows) == [
            [1, 0.1234567890123457, "2026-04-01T23:30:00Z"],
            [2, 1.5e-30, "2026-04-01T23:30:00Z"],
        ]
        assert all(float(line.split()[1]) >= 0 for line in lines if line.startswith("ingest_"))
        assert [row["cost"] for row in project.rows()] == [0.1234567890123457, 1.5e-30]
