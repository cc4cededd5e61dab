"""The shapes of inbox, and the files that hold them."""

import dataclasses
import gzip
import re
import shutil
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import polars as pl
import tables

from bench import Bench

CHUNK_ROWS = 200_000


@dataclasses.dataclass(frozen=True)
class Shape:
    name: str
    about: str
    table: Callable[[tables.Generator, int, int], pl.DataFrame]
    rows: int  # in each file
    format: str = "csv"  # or "jsonl", "array" or "object"
    files: int = 1
    packing: str = ""  # "gz" or "zip"
    last_line: str = ""
    partition_by: str = ""
    earlier: int = 0  # of the files, loaded by a run that is not timed

    def scaled(self, scale: float) -> "Shape":
        """Inboxes of many small files grow in number, and others in rows."""
        grows = "files" if self.files > 100 else "rows"
        return dataclasses.replace(self, **{grows: max(2, round(getattr(self, grows) * scale))})

    @property
    def total_rows(self) -> int:
        return self.files * (self.rows + bool(self.last_line))

    def empty_table(self) -> pl.DataFrame:
        return self.table(tables.Generator(0), 0, 100).clear()


MAIN = [
    Shape("mixed", "one CSV of 14 mixed columns, some quoted", tables.mixed, 1_500_000),
    Shape("numbers", "one CSV of 6 short columns, mostly numbers", tables.numbers, 5_000_000),
    Shape("many-csv", "2,000 CSVs of 200 rows", tables.mixed, 200, files=2000),
    Shape("jsonl", "one JSON Lines file", tables.mixed, 620_000, "jsonl"),
    Shape("arrays", "20 indented JSON arrays", tables.mixed, 14_000, "array", files=20),
    Shape("tiny-json", "10,000 one-record JSON files", tables.mixed, 1, "object", files=10_000),
]
SECONDARY = [
    Shape("gzip", "one CSV in gzip", tables.mixed, 700_000, packing="gz"),
    Shape("zip", "one CSV in a zip", tables.mixed, 700_000, packing="zip"),
    Shape("line-breaks", "a CSV with a line break in every row", tables.multiline, 700_000),
    Shape("non-ascii", "a CSV of text in many scripts", tables.foreign, 700_000),
    Shape("wide", "a CSV of 500 columns", tables.wide, 50_000),
    Shape("nested", "JSON Lines with objects and arrays inside", tables.nested, 400_000, "jsonl"),
    Shape("sparse", "JSON Lines with few of many keys", tables.sparse, 400_000, "jsonl"),
    Shape(
        "late-type",
        "a CSV whose last row makes a number column text",
        tables.numbers_with_text_id,
        3_000_000,
        last_line="X-17,1,1,1.5,1.5,kg\n",
    ),
    Shape(
        "hidden-type",
        "a CSV in which one row, nine tenths in, makes a number column text",
        tables.numbers_with_one_odd_id,
        3_000_000,
    ),
    Shape(
        "partitioned", "a CSV into 50 partitions", tables.mixed, 700_000, partition_by="district"
    ),
    Shape(
        "later-run",
        "10,000 one-record JSON files, on a day that has had a run",
        tables.mixed,
        1,
        "object",
        files=10_000,
        earlier=1,
    ),
]


def pieces(shape: Shape) -> Iterator[tuple[int, pl.DataFrame]]:
    """Each file's number with its rows, which for a large file come in several pieces."""
    rng = tables.Generator(1)
    first, total = 0, shape.rows * shape.files
    while first < total:
        chunk = shape.table(rng, first, min(CHUNK_ROWS, total - first))
        while chunk.height:
            piece = chunk.head(shape.rows - first % shape.rows)
            yield first // shape.rows, piece
            first, chunk = first + piece.height, chunk.slice(piece.height)


def append(shape: Shape, piece: pl.DataFrame, file: BinaryIO) -> None:
    if shape.format == "csv":
        piece.write_csv(file, include_header=not file.tell(), datetime_format="%F %T")
        return
    text = piece.write_ndjson()
    if shape.table is tables.sparse:
        text = re.sub(r',"\w+":null', "", text)
    if shape.format == "array":
        text = re.sub(
            r',"(?=\w+":)', ',\n    "', text.rstrip().replace("}\n{", "\n  },\n  {\n    ")
        )
        text = (",\n" if file.tell() else "[\n") + "  {\n    " + text[1:-1] + "\n  }"
        text = text.replace('":', '": ')
    file.write(text.encode())


def finish(shape: Shape, path: Path) -> None:
    with path.open("a") as file:
        file.write("\n]\n" if shape.format == "array" else shape.last_line)
    if shape.packing == "gz":
        with path.open("rb") as plain, gzip.open(f"{path}.gz", "wb", compresslevel=6) as packed:
            shutil.copyfileobj(plain, packed)
    elif shape.packing == "zip":
        with zipfile.ZipFile(path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as packed:
            packed.write(path, path.name)
    if shape.packing:
        path.unlink()


def files_of(bench: Bench, shape: Shape) -> list[Path]:
    """The shape's files, made unless an earlier run left them."""
    folder = bench.data / f"{shape.name}-{shape.files}x{shape.rows}"
    if not folder.exists():
        draft = bench.work / "draft"
        draft.mkdir()
        suffix = shape.format if shape.format in ("csv", "jsonl") else "json"
        for number, piece in pieces(shape):
            with (draft / f"part{number:06}.{suffix}").open("ab") as file:
                append(shape, piece, file)
        for path in list(draft.iterdir()):
            finish(shape, path)
        draft.rename(folder)
    return sorted(folder.iterdir())
