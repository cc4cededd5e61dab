"""CSV files through ingestctl. The unit tests hold the many small cases."""

import csv
import io
import random

import pytest
from capped import MIB, rejection_under_memory_cap

ROWS = [{"id": 1, "item": '5" Zoë', "qty": 2}, {"id": 2, "item": "a,\nb", "qty": 30}]
CLEAN = 'id,item,qty\n1,5" Zoë,2\n2,"a,\nb",30\n'


def test_files_saved_in_different_ways_give_the_same_rows(project):
    files = {
        "clean.csv": CLEAN,
        "excel.csv": '\ufeffsep=;\r\nid;item;qty;\r\n1;"5"" Zoë";2;\r\n;;;\r\n2;"a,\nb";30;\r\n',
        "tabs.TSV": 'id\titem\tqty\r1\t5" Zoë\t2\r2\t"a,\nb"\t30\r\x1a',
        "padded.txt": 'id | item | qty\n\n1 | 5" Zoë | 2\nid | item | qty\n2 | "a,\nb" | 30',
    }
    project.configure({"match": "*"})
    for name, text in files.items():
        project.drop(name, text)
    project.run()
    assert project.rows() == ROWS * len(files)


@pytest.mark.parametrize(
    ("name", "content", "line", "option", "value"),
    [
        ("a.csv", "Stock list,,\n,,\n" + CLEAN, 1, "skip_rows", 2),
        ("a.csv", CLEAN + "Total,,32\n", 5, "skip_footer", 1),
        ("a.csv", CLEAN.encode("cp1252"), 2, "encoding", "windows-1252"),
        ("a.csv", CLEAN.encode("utf-16"), 1, "encoding", "UTF-16"),
        ("a.csv", CLEAN.replace(",", "^").replace("a^", "a,"), 1, "delimiter", "^"),
        ("a.dat", CLEAN, None, "format", "csv"),
    ],
    ids=["title", "totals", "cp1252", "utf16", "carets", "extension"],
)
def test_the_option_that_a_rejection_names_loads_the_file(
    project, name, content, line, option, value
):
    project.configure({"match": "*"})
    project.drop(name, content)
    reason = project.run(status=1)[name]["reason"]
    assert reason.startswith(f"{name}:{line}: " if line else f"{name}: ")
    assert f'"{option}"' in reason and str(value) in reason
    project.configure({"match": "*", option: value})
    project.drop(name, content)
    project.run()
    assert project.rows() == ROWS


def test_subtotals_do_not_double_a_sum_unless_asked_for(project):
    rows = [f"site {n // 50},part {n},2" for n in range(60_000)]
    rows.insert(50_000, "site 999 Total,,100")
    content = "\n".join(["site,part,qty", *rows, ""])
    project.drop("a.csv", content)
    assert project.run(status=1)["a.csv"]["reason"].startswith("a.csv:50002: this row looks like")
    project.configure({"totals": "load"})
    assert project.json("retry")["rows"] == 60_001


def test_a_file_without_a_header_loses_no_row(project):
    project.drop("a.csv", "1,5;2,5\n3,5;4,5\n")
    assert '"header"' in project.run(status=1)["a.csv"]["reason"]
    project.configure({"header": False})
    project.drop("a.csv", "1,5;2,5\n3,5;4,5\n")
    project.run()
    assert [list(row.values()) for row in project.rows()] == [[1.5, 2.5], [3.5, 4.5]]


def test_an_unnamed_last_column_exists_only_if_it_holds_a_value(project):
    rows = "".join(f"{i},x,\n" for i in range(100_000))
    project.drop("a.csv", "id,tag,\n" + rows)
    project.run()
    assert project.table().num_columns == 2 + 3
    project.drop("b.csv", "id,tag,\n" + rows + "-1,x,kept\n")
    project.run()
    assert project.table().num_columns == 3 + 3
    kept = [list(row.values()) for row in project.rows() if row["id"] == -1]
    assert kept == [[-1, "x", "kept"]]


@pytest.mark.threads
def test_a_file_of_many_blocks_reads_as_python_wrote_it(project):
    chooser = random.Random(1)
    parts = ["word", " ", '"', ",", "\n", "\r\n", "東京", "é"]
    rows = [
        {"id": i, "text": "<" + "".join(chooser.choices(parts, k=i % 30)) + ">"}
        for i in range(40_000)
    ]
    out = io.StringIO()
    writer = csv.DictWriter(out, ["id", "text"])
    writer.writeheader()
    writer.writerows(rows)
    project.configure(threads=4)
    project.drop("a.csv", out.getvalue())
    project.run()
    assert sorted(project.rows(), key=lambda row: row["id"]) == rows


@pytest.mark.parametrize(
    ("start", "filler", "size", "limit"),
    [
        (b'a,b\n1,"', b"open\n", 80 * MIB, "row_bytes"),
        (b"a,b\n1,", b"x", 33 * MIB, "field_bytes"),
        (b"", b"a,", 80 * MIB, "columns"),
    ],
    ids=["row", "field", "columns"],
)
def test_input_past_a_default_limit_is_rejected_in_bounded_memory(
    project, start, filler, size, limit
):
    project.configure(threads=2)
    project.drop("a.csv", start + filler * (size // len(filler)))
    assert f'"{limit}"' in rejection_under_memory_cap(project)
