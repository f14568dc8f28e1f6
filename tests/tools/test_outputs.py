import pytest

from fairrepro.errors import InputError
from fairrepro.run.outputs import write_tool_run


def contents(folder, name):
    return sorted(path.read_text() for path in folder.rglob(name))


def test_only_a_repeat_replaces_an_earlier_report(tmp_path):
    for report in (b"first", b"first", b"second"):
        write_tool_run(tmp_path, "audit", {}, {"report.html": report}, [tmp_path / "labels.csv"])
    assert contents(tmp_path, "report.html") == ["first", "second"]
    assert (tmp_path / "report.html").read_text() == "second"
    assert tmp_path.name not in (tmp_path / "summary.json").read_text()


@pytest.mark.parametrize("name", ["report.html", "summary.json"])
def test_a_users_file_of_the_same_name_stops_the_run(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(InputError, match=name):
        write_tool_run(tmp_path, "audit", {}, {"report.html": b"ours"})
    assert contents(tmp_path, "*") == ['{"mine": 1}']
