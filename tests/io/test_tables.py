import csv

import pandas as pd
import pytest

from fairrepro.errors import InputError
from fairrepro.io.tables import read_table, write_table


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
        (b'file,label\na,"b\nc,d\n', "line 3: .*quot"),
        (b'file\tlabel\na\t"b\nc\td"\n', "line 3: .*joins several rows"),
        (b"File_Name,label\na,b", "names: File_Name, label"),
        (b"file,label,Label\na,b,c", "more than one column"),
        (b"<!DOCTYPE html><p>Quota exceeded", "web page"),
        (b"file,label\na,caf\xe9", "UTF-8"),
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
