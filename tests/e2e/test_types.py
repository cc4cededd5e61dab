"""What values become, with no declarations."""

import csv
import io
import json
import math
import random
import struct
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo, reset_tzpath

import pytest
from harness import Project


def as_csv(columns: dict[str, list[str]], delimiter: str = ",") -> str:
    """Columns of any lengths, padded with empty cells, after a column that numbers the rows."""
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter)
    writer.writerow(["n", *columns])
    for row in range(max(map(len, columns.values()))):
        writer.writerow([row, *(v[row] if row < len(v) else "" for v in columns.values())])
    return out.getvalue()


def check_cases(project: Project, cases: list[tuple[list, list]], delimiter: str = ",") -> None:
    """Load each case's cells as a column. `repr` tells 1 from 1.0, and 0.0 from -0.0."""
    project.drop("a.csv", as_csv({f"c{i}": c for i, (c, _) in enumerate(cases)}, delimiter))
    project.run()
    table = project.table().sort_by("n")
    for i, (cells, expected) in enumerate(cases):
        got = table[f"c{i}"].to_pylist()[: len(cells)]
        got = [v.astimezone(UTC) if isinstance(v, datetime) else v for v in got]
        assert repr(got) == repr(expected), cells


def text(*cells: str) -> tuple[list[str], list[str]]:
    return list(cells), list(cells)


def utc(*parts: int) -> datetime:
    return datetime(*parts, tzinfo=UTC)


def test_numbers_are_typed_only_when_nothing_is_lost(project):
    check_cases(
        project,
        [
            (["0", "-12", "9223372036854775807"], [0, -12, 2**63 - 1]),
            (["-9223372036854775808"], [-(2**63)]),
            (["1", "2.5", ".5", "12.0"], [1.0, 2.5, 0.5, 12.0]),
            (["9007199254740992", "0.5"], [2.0**53, 0.5]),
            (["1e5", "1.5E-3", "12E+3"], [1e5, 1.5e-3, 12e3]),
            (["-0", "3"], [-0.0, 3.0]),
            (["0.30000000000000004", "0.10000000000000001"], [0.1 + 0.2, 0.1]),
            (["1.50000000000000000000000"], [1.5]),
            (["1.5", "NaN", "-inf"], [1.5, math.nan, -math.inf]),
            (["\u22125"], [-5]),
            (["TRUE", "false"], [True, False]),
            text("1", "02134"),
            text("1", "12E45"),
            text("1", "+4420"),
            text("1", "9223372036854775808"),
            text("9007199254740993", "0.5"),
            text("1.5", "0.12345678901234567890123"),
            text("1.5", "12345678901234.567"),
            text("1.5", "1e999"),
            text("Nan", "INF"),
            text("true", "1"),
            text("yes", "no"),
            text("$5.00", "12%", "(3.50)", "7-"),
        ],
    )


def test_null_words_are_null_only_beside_typed_values(project):
    check_cases(
        project,
        [
            (["NULL", "1", "na", "N/A", "#n/a"], [None, 1, None, None, None]),
            (["2025-10-02", "NA"], [date(2025, 10, 2), None]),
            text("NA", "DE"),
            text("NA", "NULL"),
            ([""], [None]),
        ],
    )


def test_dates_and_times_may_mix_their_spellings(project):
    dates = "2025-10-02|2025/10/2|2025.10.02|02-Oct-25|2nd October 2025|Oct 2, 2025|02OCT2025"
    dates += "|Thu, 2 Oct 2025|10/2/25|10-02-2025|10.02.2025|2025-Oct-02"
    times = "2025-10-02T15:04:00Z|2025-10-02 15:04|10/02/2025 03:04:00 PM|Oct 2, 2025, 3:04\u202fpm"
    times += "|2025-10-02T20:34:00+05:30|2025-10-02 11:04:00 -0400|2025-10-02T15:04:00.000000000"
    check_cases(
        project,
        [
            (dates.split("|"), [date(2025, 10, 2)] * 12),
            (times.split("|"), [utc(2025, 10, 2, 15, 4)] * 7),
            (["12/31/68", "12/31/69"], [date(2068, 12, 31), date(1969, 12, 31)]),
            (["1/13/25 12:05 AM", "2025-01-13"], [utc(2025, 1, 13, 0, 5), utc(2025, 1, 13)]),
            (["1969-12-31 23:59:59.25"], [utc(1969, 12, 31, 23, 59, 59, 250000)]),
            text("2025-10-02T15:04:05.1234567"),
            text("2025-02-29"),
            text("2025-10-02 13:00 PM"),
            text("1.2.10", "2024.1.5"),
        ],
    )


def test_separators_that_leave_no_doubt_give_numbers(project):
    check_cases(
        project,
        [
            (["1,234.5", "1,234", "12"], [1234.5, 1234.0, 12.0]),
            (["1,234,567", "1'234"], [1234567, 1234]),
            text("1,2,3", "1,2"),
            text("41.8,-87.6"),
            text("10,20"),
            text("192.168.100.200", "612 345 678"),
        ],
    )


def test_an_amount_that_stays_text_is_told_once(project):
    project.drop("a.csv", "a,b,c,d\n1,€ 5,007,(555) 010-0000\n(2.5),7,1,x\n")
    warnings = project.json("run")["warnings"]
    assert len(warnings) == 2
    assert 'a.csv:3: column "a": "(2.5)"' in warnings[0] and '"€ 5"' in warnings[1]
    project.drop("b.csv", "a,b,c,d\n(3),€ 6,1,x\n")
    assert project.json("run")["warnings"] == []


def test_a_spreadsheet_placeholder_among_numbers_is_told_with_a_fix_that_works(project):
    project.drop("a.csv", "a,b,c\n1,2.5,#1\n-,#DIV/0!,#2\n")
    dash, error = project.json("run")["warnings"]
    assert 'a.csv:3: column "a": "-"' in dash and "null_values" in error
    project.configure({"null_values": ["-", "#DIV/0!"]})
    project.ctl("rebuild", "t")
    assert project.rows() == [{"a": 1, "b": 2.5, "c": "#1"}, {"a": None, "b": None, "c": "#2"}]


def test_digits_of_another_script_are_kept_as_typed_and_told(project):
    wide = "\uff11\uff10\uff0e\uff15"
    project.drop("a.csv", f"a,b\n2.5,{wide}x\n{wide},y\n")
    (warning,) = project.json("run")["warnings"]
    assert f'a.csv:3: column "a": "{wide}"' in warning and "0 to 9" in warning
    assert [row["a"] for row in project.rows()] == ["2.5", wide]


def test_a_semicolon_file_has_decimal_commas(project):
    check_cases(project, [(["12,5", "1,234", "-1.234,5"], [12.5, 1.234, -1234.5])], ";")


@pytest.mark.parametrize(
    ("content", "mark", "value"),
    [
        ('a,b\nx,"1,234"\n', ".", 1234),
        ('a,b\nx,"12,5"\n', ",", 12.5),
        ("a;b\nx;1.234\n", ",", 1234),
        ("a;b\n2,5;1.234\n", ",", 1234),
        ("a;b\nx;1,234\n", ",", 1.234),
        ("a,b\nx,12 345\n", ".", 12345),
    ],
)
def test_a_doubtful_separator_holds_the_file_until_the_mark_is_given(project, content, mark, value):
    project.drop("a.csv", content)
    reason = project.run(status=1)["a.csv"]["reason"]
    assert reason.startswith('a.csv:2: column "b"') and "decimal_mark" in reason
    project.configure({"decimal_mark": mark})
    project.drop("b.csv", content)
    project.run()
    assert repr(project.rows()[0]["b"]) == repr(value)


def test_json_strings_stay_strings_unless_they_are_dates(project):
    record = (
        '{"a":"12","b":"true","c":"2025-10-02","d":12E45,"e":"","f":[1, 2],"g":1' + "0" * 22 + "}"
    )
    project.drop("a.json", record)
    project.run()
    values = ["12", "true", date(2025, 10, 2), 12e45, "", "[1,2]", str(10**22)]
    assert list(project.rows()[0].values()) == values


def test_every_spelling_that_programs_print_reads_as_the_same_double(project):
    rng = random.Random(1)
    values = [struct.unpack("d", rng.randbytes(8))[0] for _ in range(3000)]
    values += [rng.uniform(-1, 1) * 10 ** rng.randint(-8, 15) for _ in range(6000)]
    values += [round(rng.uniform(-1000, 1000), rng.randint(0, 9)) for _ in range(3000)]
    values = [v for v in values if math.isfinite(v)] + [2.0**n for n in range(-1074, 1024)]
    columns = {"a": [repr(v) for v in values], "b": [f"{v:.16e}" for v in values]}
    columns["c"] = [f"{v:.18e}" for v in values]
    project.drop("a.csv", as_csv(columns))
    project.run()
    table = project.table().sort_by("n")
    for name in columns:
        assert table[name].to_pylist() == values


def test_a_long_decimal_is_a_double_only_if_it_prints_back(project):
    rng = random.Random(2)
    cases = []
    for _ in range(300):
        digits = str(rng.randrange(10**14, 10**18)) + rng.choice("123456789")
        point = rng.randrange(1, len(digits))
        cell = f"{digits[:point]}.{digits[point:]}"
        kept = Decimal(f"{float(cell):.{len(digits) - 1}e}") == Decimal(cell)
        cases.append(([cell], [float(cell) if kept else cell]))
    assert {type(expected[0]) for _, expected in cases} == {float, str}
    check_cases(project, cases)


def readings_around_changes(zone: ZoneInfo, rng: random.Random) -> list[datetime]:
    readings = [
        datetime(1800, 1, 1) + timedelta(hours=rng.randrange(7 * 10**7)) for _ in range(500)
    ]
    for year in (1945, 1996, 2011, 2025, 2040, 2441, 3000):
        for day in (datetime(year, 1, 1) + timedelta(days=n) for n in range(365)):
            if zone.utcoffset(day) != zone.utcoffset(day + timedelta(days=1)):
                readings += [day + timedelta(minutes=15 * n) for n in range(-8, 104)]
    return readings


def test_zones_agree_with_zoneinfo_in_skipped_and_repeated_hours(project):
    zones = "America/New_York Europe/Dublin Australia/Lord_Howe Pacific/Apia Africa/Casablanca"
    zones = [*zones.split(), "America/Nuuk", "America/Santiago", "Asia/Kolkata"]
    reset_tzpath(["/usr/share/zoneinfo"])  # Python may bring another release of tzdata.
    rng = random.Random(3)
    readings = [readings_around_changes(ZoneInfo(zone), rng) for zone in zones]
    rules = [{"name": f"z{i}", "match": f"{i}.csv", "timezone": z} for i, z in enumerate(zones)]
    project.configure(rules=rules)
    project.env["TZ"] = "Asia/Tokyo"
    for i, times in enumerate(readings):
        project.drop(f"{i}.csv", as_csv({"at": [str(time) for time in times]}))
    project.run()
    for i, zone in enumerate(zones):
        expected = [time.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC) for time in readings[i]]
        found = project.table(f"z{i}").sort_by("n")["at"].to_pylist()
        for reading, ours, theirs in zip(readings[i], found, expected, strict=True):
            assert ours == theirs, f"{reading} in {zone}"


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"timezone": "Mars/Olympus"}, "Mars/Olympus"),
        ({"timezone": "localtime"}, "timezone"),
        ({"timezone": "Europe"}, "timezone"),
        ({"columns": {"a": "decimal(39,2)"}}, "decimal(39,2)"),
        ({"columns": {"a": {"type": "date", "format": "%d/%q"}}}, "format"),
        ({"columns": {"a b": "long", "A_B": "long"}}, "twice"),
        ({"columns": {"_load_id": "long"}}, "_load_id"),
    ],
)
def test_an_option_that_cannot_work_is_a_config_error(project, rule, words):
    project.configure(rule)
    assert words in project.ctl("check", status=2).stderr


def test_names_are_cleaned_in_any_script_and_never_collide(project):
    names: dict[str, str] = {
        "X Coordinate (State Plane)": "X_Coordinate_State_Plane",
        "Cafe\u0301 №": "Café",
        "हिन्दी नाम": "हिन्दी_नाम",
        "a": "a",
        "A": "A_3",
        "a_2": "a_2",
        "": "column_7",
        "#": "column",
        "_load_id": "_load_id_2",
        "_rescued": "_rescued_2",
    }
    project.drop("a.csv", ",".join(names) + "\n" + ",".join(map(str, range(len(names)))) + "\n")
    project.run()
    assert list(project.rows()[0].items()) == [(name, i) for i, name in enumerate(names.values())]


def test_json_spellings_share_a_column_unless_a_record_has_both(project):
    records: list[dict[str, Any]] = [
        {"Name": "a", "id": 1, "ID": "x", "at": 5, "to": None},
        {"name": "b", "ID": "y", "at": {"x": 6}, "to": {"x": 7}},
    ]
    project.drop("a.json", json.dumps(records))
    project.run()
    assert project.rows() == [
        {"Name": "a", "id": 1, "ID_2": "x", "at": 5, "to": None, "at__x": None, "to__x": None},
        {"Name": "b", "id": None, "ID_2": "y", "at": None, "to": None, "at__x": 6, "to__x": 7},
    ]


def test_captures_are_typed_like_any_other_column(project):
    project.configure({"regex": r"(?<day>[\d-]+)_(?<shop>\d+)(?<note>x)?\.csv"})
    project.drop("2025-10-02_7.csv", "shop,n\nnorth,1\nsouth,2\n")
    project.run()
    expected = {"day": date(2025, 10, 2), "shop_2": 7, "note": None}
    assert project.rows()[1] == {"shop": "south", "n": 2, **expected}
