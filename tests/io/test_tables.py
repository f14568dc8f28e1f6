import csv
import datetime

import openpyxl
import pandas as pd
import pytest

from fairrepro.errors import InputError
from fairrepro.io import sheets
from fairrepro.io.tables import column_names, read_table, write_table


@pytest.mark.parametrize(
    "text",
    [
        "file,skin_tone\na.jpg,NA\nb.jpg,007\n",
        "\ufeffFile;Skin Tone\r\na.jpg;NA\r\nb.jpg;007\r\n",
        "My labels, May\n\nskin_tone\tnote\tfile\nNA\t\ta.jpg\n\t\t\n007\tx\tb.jpg",
        'sep=,\n file , skin_tone,,\n"a.jpg", "NA",,\n\nfile,skin_tone\nb.jpg ,007\n',
        "\ufefffile,skin_tone\r\na.jpg,NA\r\n\ufefffile,skin_tone\r\nb.jpg,007\r\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    table = read_table(tmp_path / "t.csv", ["file", "skin_tone"])
    assert table.to_numpy().tolist() == [["a.jpg", "NA"], ["b.jpg", "007"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"file,label\n", "no rows"),
        (b"file,lable\na,b", "no column named 'label'.*lable"),
        (b"file,label\na,b\nc,", "line 3: no value for 'label'"),
        (b"file,label\na,b,c", "line 2: 3 cells"),
        (b'file,label\na,"b\nc,d\n', "line 2: .*never closed"),
        (b'file\tlabel\na\t"b\nc\td"\n', "line 2: .*joins several rows"),
        (b"File_Name,label\na,b", "names: File_Name, label"),
        (b"file,label,Label\na,b,c", "more than one column"),
        (b"<!DOCTYPE html><p>Quota exceeded", "web page"),
        (b"\xd0\xcf\x11\xe0\0\0", "not text"),
        (b"PK\x03\x04 cut off", "as an Excel workbook"),
        (b"PAR1 cut off", "as Parquet"),
        (b'file,label,note\na,x,"blurry\nb,x,\nc,y,\nd,y,about 6"\ne,y,', "line 2: .*to line 5"),
        (b'file,label,note\na,x,"blurry\nd,y,about 6"', "line 2: .*joins"),
        (b'file,label,note\na,"x,\nd,y,about 6"', "line 2: .*joins"),
        (b'file,label,note\n"a,x,\nd",y,', "line 2: .*joins"),
        (b'file, label\na, "x\nd, y"', "line 2: .*joins"),
        pytest.param(b'file,label\na,"x\n' + b"b,y\n" * 40_000, "line 2: .*closed", id="long"),
    ],
)
def test_faults_are_named(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.csv", ["file", "label"])


@pytest.mark.parametrize(
    ("header", "read"), [("B;file;a", ["file", "a", "b"]), ("c;file;a", ["file"])]
)
def test_optional_columns_come_all_or_none(tmp_path, header, read):
    (tmp_path / "t.csv").write_text(f"{header}\nb;file.jpg;a\n")
    table = read_table(tmp_path / "t.csv", ["file"], optional=["a", "b"])
    assert list(table) == read
    assert table.iloc[0].str.removesuffix(".jpg").tolist() == read


def test_text_never_becomes_a_formula(tmp_path):
    write_table(
        pd.DataFrame({"=a": ["=1+1", "-1", "@x", "-cmd"], "n": [-1, 2, 3, 4]}), tmp_path / "t.csv"
    )
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert rows == [["'=a", "n"], ["'=1+1", "-1"], ["-1", "2"], ["'@x", "3"], ["'-cmd", "4"]]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
def test_short_files_in_excels_encodings(tmp_path, encoding):
    for word in [
        "café",
        "Søren",
        "niño",
        "Åsa",
        "São João",
        "Straße",
        "naïve",
        "€5",
        "20–29",
        "ÉÈ",
    ]:
        (tmp_path / "t.csv").write_bytes(f"file,label\r\na,{word}\r\nb,tea\r\n".encode(encoding))
        assert read_table(tmp_path / "t.csv", ["label"])["label"].tolist() == [word, "tea"]


def test_captions_of_several_lines_stay_whole(tmp_path):
    captions = ["Dark, cold\nsad, grey, still, and empty", 'A "storm",\n\nat sea', "a,b,c,d,e\n"]
    table = pd.DataFrame({"style": "s", "painting": "p", "text": captions, "repetition": 5})
    (tmp_path / "t.csv").write_text(table.to_csv(index=False) + 's,p,about 6",5\n', newline="")
    read = read_table(tmp_path / "t.csv", ["text"])["text"]
    assert read.to_dict() == {2: captions[0], 4: captions[1], 7: "a,b,c,d,e", 9: 'about 6"'}


def workbook(path, **rows_by_sheet):
    book = openpyxl.Workbook()
    for name, rows in rows_by_sheet.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_with_a_title_and_other_sheets(tmp_path):
    day = datetime.datetime(2024, 5, 1)
    rows = [["May"], [], ["File", "Label"], ["é.jpg", 1.0, "aside"], [], ["007", day], ["c", "NA"]]
    path = workbook(tmp_path / "t.xlsx", notes=[["Read me"]], labels=rows)
    assert read_table(path, ["file", "label"]).T.to_dict("list") == {
        4: ["é.jpg", "1"],
        6: ["007", "2024-05-01"],
        7: ["c", "NA"],
    }
    assert column_names(path) == ["File", "Label"]


def test_a_workbooks_faults_name_the_sheet(tmp_path):
    rows = [["file", "label"], ["a"]]
    with pytest.raises(InputError, match="sheet 'train', line 2: no value for 'label'"):
        read_table(workbook(tmp_path / "t.xlsx", train=rows), ["file", "label"])
    with pytest.raises(InputError, match=r"both .*'train' and .*'test'"):
        read_table(workbook(tmp_path / "t.xlsx", train=rows, test=rows), ["file"])


def test_parquet(tmp_path):
    columns = {"File": ["a", None, "b"], "label": [1, None, 2.5], "image": [{"bytes": b"1"}] * 3}
    pd.DataFrame(columns).astype({"File": "category"}).to_parquet(tmp_path / "t.parquet")
    table = read_table(tmp_path / "t.parquet", ["file", "label"])
    assert table.T.to_dict("list") == {2: ["a", "1"], 4: ["b", "2.5"]}
    with pytest.raises(InputError, match=r"bytes in image.*no column named 'image'"):
        read_table(tmp_path / "t.parquet", ["image"])


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 50_000), ("MAX_CELLS", 99)])
@pytest.mark.parametrize("writer", ["to_excel", "to_parquet"])
def test_a_small_file_that_unpacks_past_a_limit(tmp_path, monkeypatch, writer, limit, value):
    getattr(pd.DataFrame({"file": ["a" * 1000] * 100}), writer)(tmp_path / "t.xlsx")
    assert (tmp_path / "t.xlsx").stat().st_size < 50_000
    monkeypatch.setattr(sheets, limit, value)
    with pytest.raises(InputError, match="more than the limit"):
        read_table(tmp_path / "t.xlsx", ["file"])


@pytest.mark.parametrize(
    "text",
    [
        "File,truth,note\na,b,\nc,d,\n",
        "Labels, May;;\n\nFile;truth;note\na;b;x, y, z, w\nc;d;e\nf;g;h",
        ",File,truth,note\n0,a,b,c\n",
    ],
)
def test_column_names_without_knowing_any(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert column_names(tmp_path / "t.csv") == ["File", "truth", "note"]


def test_a_written_table_has_no_infinite_ends_or_negative_zero(tmp_path):
    table = pd.DataFrame({"value": [-0.0], "low": float("-inf"), "high": float("inf"), "seeds": 1})
    write_table(table, tmp_path / "one_seed.csv")
    assert (tmp_path / "one_seed.csv").read_text().splitlines()[1] == "0.0,,,1"
