import pytest

from addback import MXNetError
from addback._formats.text_files import read_image_list, read_index


def read_list(path):
    return [(key, *labels, name) for key, labels, name in read_image_list(path)]


TABLES = {
    "idx": ("1\t0\n3\t40\n3\t80\n", read_index, [(1, 0), (3, 40), (3, 80)]),
    "lst": (
        "1\t2\t0\ta b.png\n3\t4.5\té.png\n3\t4.5\té.png\n",
        read_list,
        [(1, 2, 0, "a b.png"), (3, 4.5, "é.png"), (3, 4.5, "é.png")],
    ),
}
SAVED = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "empty lines": lambda text: "\n" + text.replace("\n", "\n \t\n"),
    "no final newline": str.rstrip,
    "title and header": lambda text: "Photos of 2024\n\nid\tlabel\tfile\n" + text,
    "quoted": lambda text: '"' + text.replace("\t", '"\t"').replace("\n", '"\n"')[:-1],
    "commas": lambda text: text.replace("\t", ","),
    "spaces": lambda text: text.replace("\t", "  "),
    "decimal commas": lambda text: text.replace("\t", ";").replace("4.5", "4,5"),
    "spaces between labels": lambda text: text.replace("2\t0", "2 0"),
    "empty cells": lambda text: text.replace("\n", "\t\t\n"),
}


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize("kind", TABLES)
def test_the_way_of_saving_does_not_matter(kind, save, tmp_path):
    text, read, expected = TABLES[kind]
    (tmp_path / "table").write_bytes(SAVED[save](text).encode())
    assert read(tmp_path / "table") == expected


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("idx", "\n", "empty"),
        ("idx", "1\t-4", "line 1 .*negative"),
        ("idx", "1\t0\n2,8", "line 2 .*by tabs"),
        ("idx", "x\t0\n2\t8", "line 1 .*header"),
        ("lst", "1\tcat\ta.png\n2\t0\tb.png", "line 1 .*labels"),
        ("lst", "1\t0\ta.png\n\n2\tcat\tb.png", "line 3 .*labels"),
        ("lst", "1\t0\ta.png\n2\t\t1\tb.png", "line 2 "),
        ("lst", "1\ta.png\n2\t0\tb.png", "line 1 "),
        ("lst", "1\t0\ta.png\n2\t1,234\tb.png", "line 2: 1,234 may have a decimal comma"),
    ],
)
def test_a_bad_line_is_named(kind, text, message, tmp_path):
    (tmp_path / "table").write_text(text)
    with pytest.raises(MXNetError, match=f"table: .*{message}"):
        TABLES[kind][1](tmp_path / "table")


def test_offsets_may_be_grouped_in_thousands(tmp_path):
    (tmp_path / "a.idx").write_text("1.0\t1,240\n2\t31.000\n")
    assert read_index(tmp_path / "a.idx") == [(1, 1240), (2, 31000)]


def test_names_and_keys_keep_their_own_punctuation(tmp_path):
    (tmp_path / "a.lst").write_text('1\t2\ta, b; "c".png\n2\t3\t"d" e.png\n')
    assert read_list(tmp_path / "a.lst") == [(1, 2, 'a, b; "c".png'), (2, 3, '"d" e.png')]
    (tmp_path / "a.idx").write_text('a, b\t0\n"c"\t8\n')
    assert read_index(tmp_path / "a.idx", str) == [("a, b", 0), ('"c"', 8)]
