"""Strikes a scenario with one fault at every point in turn, and checks the result from outside."""

import gzip
import json
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from harness import BUILD, Project

FAULTY = BUILD / "tests" / "fault" / "ingestctl-faulty"
EXIT_STRUCK = 99
KINDS = ["error", "full", "lost", "crash", "power", "power-data"]


def csv(*ids: int, value: str = "1") -> bytes:
    return ("id,v\n" + "".join(f"{id},{value}\n" for id in ids)).encode()


@dataclass
class Scenario:
    """Each of `earlier` is sent and run. Then `sent` arrives, and `command` meets the fault."""

    ids: list[int]  # in the table at the end
    earlier: list[dict[str, bytes]] = field(default_factory=list)
    sent: dict[str, bytes] = field(default_factory=dict)
    outcomes: dict[str, list[str]] = field(default_factory=dict)  # where not ["loaded"] a sending
    command: list[str] = field(default_factory=lambda: ["run"])
    event: str | None = None  # that the command audits once; until then it is repeated
    rule: dict[str, Any] = field(default_factory=dict)
    top: dict[str, Any] = field(default_factory=dict)
    storage: str = ""
    before: Callable[[Project], None] | None = None

    @property
    def keep(self) -> bool:
        return self.top.get("after_load") == "keep"

    def prepare(self, root: Path) -> Project:
        project = Project(root)
        project.configure(self.rule, threads=1, **self.top)
        for files in self.earlier:
            for name, content in files.items():
                project.drop(name, content)
            project.start("run").communicate()
        if self.before:
            self.before(project)
        return project


MIXED = {
    "a.csv": csv(1, 2),
    "b.json": b'[{"id": 3, "v": 1, "extra": true}]',
    "bad.csv": b'id,v\n90,1\n91,"open\n',
    "copy.csv": csv(1, 2),
    "notes.txt": b"no rule",
    "sub/c.csv.gz": gzip.compress(csv(4), mtime=0),
}
MIXED_OUTCOMES = {"bad.csv": ["rejected"], "copy.csv": ["duplicate"], "notes.txt": ["unmatched"]}
# More bytes than are read before the load starts.
BULKY = {f"{name}.csv": csv(n, value="x" * 250_000) for n, name in enumerate("12345678a")}
TWO_RUNS = [{"a.csv": csv(1, 2), "b.csv": csv(3)}, {"c.csv": csv(4)}]
KEEP = {"after_load": "keep"}


def mixed(**options: Any) -> Scenario:
    return Scenario([1, 2, 3, 4], sent=MIXED, outcomes=MIXED_OUTCOMES, **options)


def widening(**options: Any) -> Scenario:
    sent = {"a.csv": csv(5, value="text"), "d.csv": csv(6)}
    options["rule"] = {"on_changed": "replace", **options.get("rule", {})}
    return Scenario([3, 4, 5, 6], TWO_RUNS, sent, **options)


def repair(ids: list[int], *command: str) -> Scenario:
    return Scenario(ids, TWO_RUNS, command=list(command), event=command[0])


SCENARIOS = {
    "first-run": mixed(),
    "keep": mixed(top=KEEP),
    "other-file-system": mixed(storage="apart"),
    "object-inbox": mixed(storage="objects"),
    "supplied-files": Scenario(
        list(range(9)),
        sent=BULKY | {"copy.csv": BULKY["a.csv"]},
        outcomes={"copy.csv": ["duplicate"]},
    ),
    "widen-and-replace": widening(),
    "grown-file": Scenario([1, 2, 3, 4, 5], TWO_RUNS, {"a.csv": csv(1, 2, 5)}, top=KEEP),
    "files-sink": widening(rule={"sink": {"type": "files", "path": "out"}}),
    "sqlite-sink": widening(rule={"sink": {"type": "sqlite", "path": "t.db", "table": "t"}}),
    "undo": repair([3, 4], "undo", "a.csv"),
    "replay": repair([1, 2, 3, 4], "replay", "a.csv"),
    "rebuild": repair([1, 2, 3, 4], "rebuild", "t"),
    "compact": repair([1, 2, 3, 4], "compact"),
    "retry": Scenario(
        [1, 2],
        [{"a.csv": csv(1), "b.txt": csv(2)}],
        outcomes={"b.txt": ["unmatched", "loaded"]},
        command=["retry"],
        event="retry",
        before=lambda project: project.configure({"match": "*"}, threads=1),
    ),
}


def ids_in(paths: Iterable[Path]) -> list[int]:
    tables = (pq.ParquetFile(path).read(["id"], use_threads=False) for path in paths)
    return sorted(id for table in tables for id in table["id"].to_pylist())


def table_ids(project: Project, scenario: Scenario) -> list[int]:
    kind = scenario.rule.get("sink", {}).get("type")
    if kind == "sqlite":
        with closing(sqlite3.connect(project.root / "t.db")) as database:
            return sorted(id for (id,) in database.execute("select id from t"))
    if kind == "files":
        return ids_in(project.root.glob("out/[0-9]*/*/*/*.parquet"))
    live: set[str] = set()
    for commit in sorted(project.root.glob("tables/t/_delta_log/*.json")):
        for action in map(json.loads, commit.read_text().splitlines()):
            live |= {action["add"]["path"]} if "add" in action else set()
            live -= {action["remove"]["path"]} if "remove" in action else set()
    return ids_in(project.root / "tables/t" / path for path in live)


def contents(project: Project, folder: str) -> Counter[bytes]:
    names = [name for name in project.files(folder) if not name.endswith(".reason.json")]
    return Counter((project.root / folder / name).read_bytes() for name in names)


def check_originals(project: Project, scenario: Scenario) -> None:
    sendings = [*scenario.earlier, scenario.sent]
    if scenario.keep:
        latest = {name: content for files in sendings for name, content in files.items()}
        assert contents(project, "inbox") == Counter(latest.values())
        held = [name for name, kinds in scenario.outcomes.items() if kinds != ["duplicate"]]
        assert contents(project, "quarantine") == Counter(latest[name] for name in held)
    else:
        assert os.listdir(project.inbox) in ([], ["sub"])
        assert project.files("inbox") == []
        everything = Counter(content for files in sendings for content in files.values())
        assert contents(project, "archive") + contents(project, "quarantine") == everything
    held = project.files("quarantine")
    for name in held:
        if not name.endswith(".reason.json"):
            reason = json.loads((project.root / "quarantine" / f"{name}.reason.json").read_text())
            assert reason["outcome"] == scenario.outcomes[name][-1]
    hidden = [name for name in project.files(".") if re.search(r"(^|/)\.|\.tmp$", name)]
    books = r"out/\.ingest-table/(log/|receipts/|finished$)"
    assert [name for name in hidden if not re.match(books, name)] == []


def check_audit(project: Project, scenario: Scenario) -> None:
    events = project.audit()
    final = [
        event
        for event in events
        if event["event"] == "file" and event["outcome"] not in ("failed", "waiting")
    ]
    expected: dict[str, list[str]] = {}
    for files in [*scenario.earlier, scenario.sent]:
        for name in files:
            expected.setdefault(name, []).append("loaded")
    found: dict[str, list[str]] = {}
    for event in final:
        found.setdefault(event["name"], []).append(event["outcome"])
    if found.get("copy.csv") == ["loaded"]:  # It stood in for a.csv, which failed.
        found["a.csv"], found["copy.csv"] = found["copy.csv"], found["a.csv"]
    assert found == expected | scenario.outcomes
    log = "".join(path.read_text() for path in (project.root / "audit").rglob("*.jsonl"))
    logged = [json.loads(line) for line in log.splitlines()]
    assert [event for event in final if event not in logged] == []


def resend_emptied(project: Project, scenario: Scenario, errors: str) -> None:
    """A sender whose unsynced bytes were lost sends them again; none may have been accepted."""
    for path in map(Path, re.findall(r"^emptied: (.*)$", errors, re.M)):
        name = re.sub(r"^.*/inbox/(\.ingest/[^/]+/)?", "", str(path))
        if name in scenario.sent:
            assert path.is_relative_to(project.inbox)
            if not scenario.earlier and name == "a.csv":
                assert table_ids(project, scenario) == [], "rows whose original is lost"
            path.write_bytes(scenario.sent[name])
            os.utime(path, (0, 1000 + list(scenario.sent).index(name)))


def recover(project: Project, scenario: Scenario) -> None:
    project.start("run").communicate()
    if scenario.event and not project.audit("--event", scenario.event):
        project.ctl(*scenario.command)


def strike(
    scenario: Scenario, base: Path, fault: str, **settings: str
) -> subprocess.CompletedProcess:
    """Meet one fault, run again without any, and check everything."""
    root = base.parent / fault.replace(":", "-")
    if scenario.keep:  # A copy of a file would be another version of it.
        project = scenario.prepare(root)
    else:
        shutil.copytree(base, root)
        project = Project(root)
        shutil.copy(base / "ingest.json", root)
    for order, (name, content) in enumerate(scenario.sent.items()):
        os.utime(project.drop(name, content), (0, 1000 + order))
    unsynced = root / "unsynced"
    unsynced.write_text("".join(f"{project.inbox / name}\n" for name in scenario.sent))
    settings |= {"FAULT": fault, "FAULT_STORAGE": scenario.storage, "FAULT_UNSYNCED": str(unsynced)}
    done = subprocess.run(
        [FAULTY, *scenario.command],
        cwd=root,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=120,
    )
    try:
        assert done.returncode in (0, 1, 2, 3, EXIT_STRUCK)
        assert not re.search("Sanitizer|runtime error", done.stderr)
        resend_emptied(project, scenario, done.stderr)
        recover(project, scenario)
        assert table_ids(project, scenario) == scenario.ids
        check_originals(project, scenario)
        check_audit(project, scenario)
    except Exception as failure:
        raise AssertionError(f"after {fault}\n{done.stdout}\n{done.stderr}\n{failure}") from failure
    shutil.rmtree(root)
    return done


@contextmanager
def memory_folder() -> Iterator[Path]:
    """Real syncs would only cost time here: the fault layer decides what a power cut keeps."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as top:
        yield Path(top)


def strike_everywhere(scenario: Scenario, kind: str, every: int = 1, **settings: Any) -> int:
    """Gives the number of points tried."""
    with memory_folder() as top:
        base = scenario.prepare(top / "base").root
        unharmed = strike(scenario, base, f"{kind}:0", **settings)
        points = int(re.findall(r"points: (\d+)", unharmed.stderr)[0]) + kind.startswith("power")
        faults = [f"{kind}:{point}" for point in range(1, points + 1, every)]
        with ThreadPoolExecutor(2) as pool:
            runs = list(pool.map(lambda fault: strike(scenario, base, fault, **settings), faults))
    # A clash of random names can add or save a call, but no more than that.
    assert sum("fault: " in run.stderr for run in runs) >= len(faults) - 2 > 0
    return len(faults)
