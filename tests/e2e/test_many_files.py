"""Lots of hundreds of files, which are claimed beside their load and archived by their folder."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest
from faults import contents, csv
from harness import Project, ids, outcomes
from workers import drop_many, faulty, paused

pytestmark = pytest.mark.threads


def day_folder(project: Project) -> Path:
    (folder,) = project.root.glob("archive/t/*/*/*")
    return folder


def test_a_second_lot_joins_the_first_in_the_archive_and_bad_files_leave_it(project):
    sent = drop_many(project, 700)
    project.drop("bad.csv", 'id,v\n1,"')
    project.drop("sub/0.csv", csv(700))
    assert Counter(outcomes(project, status=1).values()) == {"loaded": 701, "rejected": 1}
    for n in range(300):
        project.drop(f"{n}.csv", csv(701 + n))
    project.run()
    assert ids(project) == list(range(1001))
    assert contents(project, "archive") == sent + Counter(csv(n) for n in range(700, 1001))
    assert project.files("quarantine") == ["bad.csv", "bad.csv.reason.json"]
    assert project.files("inbox") == []
    project.ctl("verify")


@pytest.mark.parametrize("special", ["inbox", "archive"])
def test_an_archive_folder_gets_the_archives_permissions_and_not_the_inboxs(project, special):
    (project.root / special).mkdir(exist_ok=True)
    (project.root / special).chmod(0o2775)
    drop_many(project, 200)
    project.run()
    assert day_folder(project).stat().st_mode == day_folder(project).parent.stat().st_mode
    assert len(os.listdir(day_folder(project))) == 200


def test_a_file_that_changes_between_its_reading_and_its_claim_leaves_no_rows(project):
    sent = drop_many(project, 700)
    with paused(project, "/.ingest/"):
        project.drop("0.csv", csv(900, 901))
    assert ids(project) == list(range(1, 700))
    assert outcomes(project) == {"0.csv": "loaded"}
    assert contents(project, "archive") == sent - Counter([csv(0)]) + Counter([csv(900, 901)])


def test_a_stranger_in_the_claim_folder_is_loaded_and_not_swept_into_the_archive(project):
    drop_many(project, 200)
    with paused(project, "move_folder"):
        (claims,) = project.inbox.glob(".ingest/*")
        (claims / "stranger.csv").write_bytes(csv(200))
    assert outcomes(project) == {"stranger.csv": "loaded"}
    assert ids(project) == list(range(201))


def test_a_claimed_file_that_its_sender_still_changes_is_not_archived_as_loaded(project):
    sent = drop_many(project, 700)
    with paused(project, "move_folder"):
        (claimed,) = project.inbox.glob(".ingest/*/699.csv")
        claimed.write_bytes(csv(900, 901))
    assert contents(project, "archive") == sent - Counter([csv(699)])
    assert outcomes(project) == {"699.csv": "loaded"}


def bulky(number: int, value: str = "1") -> bytes:
    """Two hundred of these are several times what is read before the load starts."""
    return f"id,v,filler\n{number},{value},{'x' * 30_000}\n".encode()


def drop_bulky(project: Project, numbers: range, prefix: str = "") -> Counter[bytes]:
    for number in numbers:
        project.drop(f"{prefix}{number}.csv", bulky(number))
    return Counter(map(bulky, numbers))


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("after_load", ["archive", "keep"])
def test_files_read_during_the_load_meet_the_same_checks(project, threads, after_load):
    project.configure(threads=threads, after_load=after_load)
    drop_bulky(project, range(200))
    project.drop("x-bad.csv", bulky(900) + b'1,"open')
    project.drop("x-text.csv", bulky(200, "many"))
    project.drop("x-twin.csv", bulky(150))
    with project.drop("x-writing.csv", bulky(201)).open("ab"):
        found = outcomes(project, status=1)
    assert [found.pop(f"x-{name}.csv") for name in ("bad", "twin", "writing")] == [
        "rejected",
        "duplicate",
        "waiting",
    ]
    assert Counter(found.values()) == {"loaded": 201}
    assert outcomes(project) == {"x-writing.csv": "loaded"}
    assert ids(project) == list(range(202))
    project.ctl("verify")


def test_duplicates_that_are_found_during_the_load_cost_no_second_pass(project):
    sent = drop_bulky(project, range(100, 200))
    project.run()
    sent += drop_bulky(project, range(300), "again-") + drop_bulky(
        project, range(250, 300), "twin-"
    )
    worker = faulty(project, "crash:2", "begin")
    files = json.loads(worker.communicate()[0])["files"]
    assert Counter(file["outcome"] for file in files) == {"loaded": 200, "duplicate": 150}
    assert ids(project) == list(range(300))
    assert contents(project, "archive") == sent


def test_an_undone_file_that_looks_known_during_the_load_is_loaded(project):
    drop_bulky(project, range(199, 200))
    project.run()
    project.ctl("undo", "199.csv")
    drop_bulky(project, range(200))
    assert Counter(outcomes(project).values()) == {"loaded": 200}
    assert ids(project) == list(range(200))


def test_a_file_that_changes_after_the_load_has_read_it_leaves_no_rows(project):
    project.configure(threads=1)
    drop_bulky(project, range(200))
    with paused(project, "/.ingest/", FAULT="pause:200"):
        project.drop("199.csv", bulky(900))
    assert ids(project) == list(range(199))
    assert outcomes(project) == {"199.csv": "loaded"}


@pytest.mark.parametrize("sink", ["files:out", "sqlite:t.db"])
def test_other_sinks_take_files_that_are_read_during_the_load(project, sink):
    project.configure({"sink": sink}, threads=4)
    drop_bulky(project, range(200))
    assert Counter(outcomes(project).values()) == {"loaded": 200}
    assert project.json("verify")["rows"] == 200


@pytest.mark.parametrize("sink", ["delta:tables/t", "files:out", "sqlite:t.db"])
def test_four_threads_load_widen_undo_and_compact(project, sink):
    project.configure({"sink": sink}, threads=4)
    drop_many(project, 4, rows=55_000)
    project.run()
    project.drop("text.csv", csv(220_000, value="many"))
    project.run()
    assert project.json("undo", "1.csv")["rows"] == 55_000
    project.ctl("compact")
    assert project.json("verify")["rows"] == 165_001
