import pytest

from addback import MXNetError
from addback._formats.text_files import read_csv, read_image_list, read_index

TABLES = {
    "csv": ("1,2\n3,4\n", lambda p: read_csv(p, 2).values.tolist(), [[1, 2], [3, 4]]),
    "idx": ("1\t0\n3\t40\n", read_index, [(1, 0), (3, 40)]),
    "lst": (
        "1\t2\ta b.png\n3\t4\té.png\n",
        lambda p: [(k, *label, name) for k, (label, name) in read_image_list(p).items()],
        [(1, 2, "a b.png"), (3, 4, "é.png")],
    ),
}
SAVED = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "empty lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no final newline": str.rstrip,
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
        ("csv", "x,y\n1,2", "line 1 .*header"),
        ("csv", "\n1,5;2,5", "line 2 .*not by semicolons"),
        ("csv", "1,2\n,2", "line 2 .*missing"),
        ("csv", "1,2\n1,2,3", "line 2: there are 3 values"),
        ("idx", "1,0", "line 1 .*not by commas"),
        ("idx", "1\t0\n1\t8", "line 2 repeats the key 1"),
        ("idx", "\n", "empty"),
        ("csv", "n/a,2", "line 1 .*by commas$"),
        ("csv", ",x,y", "header"),
        ("csv", "0,1\n0.5,2.0\n1e-05,3.0", "line 1 numbers the columns"),
        ("idx", "1\t-4", "negative"),
        ("lst", "1 2 a.png", "not by spaces"),
    ],
)
def test_a_bad_line_is_named(kind, text, message, tmp_path):
    (tmp_path / "table").write_text(text)
    with pytest.raises(MXNetError, match=f"table: .*{message}"):
        TABLES[kind][1](tmp_path / "table")


@pytest.mark.parametrize("text", ["0,1\n2,3", "0.0,1\n2.0,3.0", "0,1\n2,3.0"])
def test_an_example_that_counts_from_0_is_no_header(text, tmp_path):
    (tmp_path / "table").write_text(text)
    assert read_csv(tmp_path / "table", 2).values.tolist() == [[0, 1], [2, 3]]
