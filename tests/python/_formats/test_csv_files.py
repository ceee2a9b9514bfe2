import os
import tracemalloc

import numpy as np
import pytest

from addback import MXNetError
from addback._formats import csv_files
from addback._formats.csv_files import read_csv


@pytest.fixture(params=[1, 1 << 16], ids=["by lines", "at once"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(csv_files, "_PASSAGE", request.param)

    def run(text, width=2, **options):
        (tmp_path / "table").write_bytes(text.encode() if isinstance(text, str) else text)
        return read_csv(tmp_path / "table", width, **options)

    return run


@pytest.mark.parametrize(
    "text",
    [
        "1234,2\n3,4\n-5.5,6\n",
        "\ufeff1234,2\r\n3,4\r\n-5.5,6",
        "\n1234, 2,,\n,,\n \n3 ,4,\n-5.5,\t6\n\n",
        "Sizes, 2024\n\nw 1,h (cm)\n1234,2\n3,4\n-5.5,6\n",
        "# 3 rows, 2\n1.234e+03 2\n  3   4\n-5.5 6\n",
        '"w","h"\n"1,234","2"\n"3","4"\n"-5.5","6"\n',
        '1234,2\n3,4\n"-5,5",6\n',
        "1234\t2\n3\t4\n-5,5\t6\n",
        "1'234|2\n3|4\n\u22125.5|6\n",
        "sep=;\n1.234;2\n3;4\n-5,5;6\n",
        "1.234,0;2\n3;4\n-5,500;6\n",
        "1234;2\n3;4\n-5,500;6\n",
        "1234;2\n3;4\n-5.500;6\n",
        b"Gr\xf6\xdfe,h\n1234,2\n3,4\n-5.5,6\n",
    ],
)
def test_the_way_of_saving_does_not_matter(read, text):
    values = read(text).values
    assert (values.dtype, values.tolist()) == (np.float32, [[1234, 2], [3, 4], [-5.5, 6]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "empty"),
        ("x,y\n", "line 1 .*2 numbers"),
        ("1,2\n3,4\n\n,2", "line 4 .*missing"),
        ("1,2\n1,2,3", "line 2: there are 3 values"),
        ("n/a,2\n1,2", "line 1 .*'n/a' is not a number"),
        ("5%,2%\n1,2", "line 1 .*'5%' is not a number"),
        ("cat,2\n1,2", "line 1 .*header"),
        ("1,2\nx,y\n1,2", "line 2 .*'x' is not"),
        ("1,2\n1_0,2", "line 2 .*'1_0' is not"),
        ("0,1\n0.5,2.0\n1e-05,3.0", "line 1 numbers the columns"),
        ("1\t2\n3\t4\n1,234\t2", "line 3: 1,234 may have a decimal comma"),
        ("1,5;2\n2.5;3", "line 2 .*another decimal mark"),
        ("1,2".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_line_is_named(read, text, message):
    with pytest.raises(MXNetError, match=f"table: .*{message}"):
        read(text)


@pytest.mark.parametrize("text", ["0,1\n2,3", "0.0,1\n2.0,3.0", "0,1\n2,3.0"])
def test_an_example_that_counts_from_0_is_no_header(read, text):
    assert read(text).values.tolist() == [[0, 1], [2, 3]]


def test_a_comma_in_a_single_column_is_decimal_only_beside_semicolons(read):
    assert read("y\n1,5\n2\n", 1, usual=";").values.tolist() == [[1.5], [2]]
    with pytest.raises(MXNetError, match=r"2 values.*decimal comma"):
        read("y\n1,5\n2\n", 1)


@pytest.mark.parametrize(("first", "late"), [(0.1, 2**24 + 1), (7, 2**53 + 1)])
def test_an_id_on_the_last_line_widens_all_lines(read, first, late):
    rows = [[first, 1]] * 4 + [[first, late]]
    assert read("".join(f"{a},{b}\n" for a, b in rows)).values.tolist() == rows


def test_headings_shift_no_rows_but_an_empty_line_below_a_header_does(read):
    plain = read("1,2\n\n3,4\n")
    plain.check_aligned(read("Title\n\nx,y\n1,2\n\n3,4\n"))
    plain.check_aligned(read("Title\n\n1,2\n\n3,4\n"))
    with pytest.raises(MXNetError, match="line 2 is empty"):
        plain.check_aligned(read("x,y\n\n1,2\n3,4\n"))


def test_numbers_are_read_as_python_reads_them(read):
    cells = ["+1", "-.5", "5.", "1E+2", "1e-400", "-1e999", "Infinity", "NaN", "0.1" + "3" * 40]
    numbers = np.random.default_rng(0).normal(0, 1000, 2000)
    cells += [f"{number:.{at % 20}f}" for at, number in enumerate(numbers)]
    values = read(",".join(cells), len(cells), dtype=np.dtype("float64")).values
    np.testing.assert_array_equal(values[0], list(map(float, cells)))


def test_a_pipe_is_read_once():
    source, sink = os.pipe()
    os.write(sink, b"1\n16777217\n")
    os.close(sink)
    assert read_csv(f"/dev/fd/{source}", 1).values.tolist() == [[1], [16777217]]
    os.close(source)


def test_memory_stays_near_that_of_the_array(tmp_path):
    (tmp_path / "table").write_text("0.125,4.5,7,8.25\n" * 200_000)
    tracemalloc.start()
    values = read_csv(tmp_path / "table", 4).values
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * values.nbytes
