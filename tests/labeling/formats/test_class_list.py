import pytest

from labeling.errors import FormatError
from labeling.formats.class_list import ClassRow, read_class_list


@pytest.mark.parametrize(
    "text",
    [
        "wheat\nwild oat\n",
        "\ufeffwheat\r\n\r\n  wild  oat \r\nWheat",
        "wheat,,\n,,\nwild oat,,",
        "name,\nwheat,\nwild oat,",
        "1\twheat\n2\twild oat",
        'Class\n"wheat"\n"wild oat"',
        "sep=;\nID;Name\n1;wheat\n2;wild oat",
        "Seed list 2026,\n,\nNotes,CLASS NAME\n,wheat\nrare,wild oat",
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(text):
    assert [row.name for row in read_class_list(text.encode(), "a.csv").rows] == ["wheat", "wild oat"]


def test_a_comma_in_a_plain_list_is_part_of_the_name():
    assert [row.name for row in read_class_list(b"wheat, durum\noat", "a.txt").rows] == ["wheat, durum", "oat"]


def test_columns_are_known_by_their_headings():
    text = "Quarantine;Name;Scientific name;Color;Key\nx;豚草;Ambrosia trifida;#AA00FF;3"
    assert read_class_list(text.encode(), "a.csv").rows == [
        ClassRow("豚草", 2, "Ambrosia trifida", "#aa00ff", "3", True)
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "lists 0 classes"),
        ("blé".encode("cp1252"), "not UTF-8"),
        (b"PK\x03\x04", "workbook"),
        (b"wheat,Triticum\noat,Avena", "row of headings"),
        (b"name,quarantine\nwheat,maybe", 'line 2: quarantine must be "yes" or "no"'),
        (b"name,colour\nwheat,reddish", "line 2: write the colour"),
        (b"name,seeds\nwheat,3\nTotal,3", 'line 3: "Total" is no class'),
        (b"name,quarantine\noat,no\nOat,yes", 'lines 2 and 3 give oat different "quarantine" values'),
        (b"name,colour\n,#aabbcc", "line 2: the class has no name"),
    ],
)
def test_a_list_that_cannot_be_read_is_refused_with_the_cause(data, message):
    with pytest.raises(FormatError, match=message):
        read_class_list(data, "a.csv")


@pytest.mark.parametrize("heading", ["Quarantine status", "Quarantine?", "is_quarantine", "Quarantine (yes/no)"])
def test_only_a_filled_cell_gives_a_flag(heading):
    text = f"name,{heading}\na,yes\nb,no\nc,\nd,-\ne"
    assert [row.quarantine for row in read_class_list(text.encode(), "a.csv").rows] == [True, False, None, None, None]


def test_repeated_name_keeps_the_flag_of_its_second_line():
    assert read_class_list(b"name,quarantine\noat,\noat,yes", "a.csv").rows == [ClassRow("oat", 2, quarantine=True)]


@pytest.mark.parametrize(
    ("text", "columns", "lines"),
    [
        ("name,quarantine,,\noat,yes,,", [], []),
        ("name,Regulated,Notes\noat,yes,", ["Regulated", "Notes"], []),
        ("name,quarantine,Quarantine status\noat,,yes", ["Quarantine status"], []),
        ("name,quarantine\noat,,yes", ["column 3"], []),
        ("wheat,0\noat,1", ["column 2"], []),
        ("wheat\nlabel\noat", [], ["wheat"]),
    ],
)
def test_whatever_is_not_read_is_named(text, columns, lines):
    class_list = read_class_list(text.encode(), "a.csv")
    assert (class_list.unread_columns, class_list.unread_lines) == (columns, lines)
