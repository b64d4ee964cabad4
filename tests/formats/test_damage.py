"""Files as they really arrive give the clean result; damaged ones give what is there, or a clear error."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cosmotension as ct
from cosmotension.formats import table, tuning
from tests.formats import writers

ROW = re.compile(r"\s*[-+]?\d")
FIELD = re.compile(r"[^\s,]+")


def rows_of(lines):
    return [i for i, line in enumerate(lines) if ROW.match(line)]


def on_rows(change):
    return lambda text: "".join(change(line) if ROW.match(line) else line for line in text.splitlines(True))


HARMLESS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": on_rows(lambda line: re.sub(" +", "\t", line)),
    "semicolons": lambda text: (
        text if ",weights" in text else on_rows(lambda x: ";".join(x.split()) + "\n")(text)
    ),
    "blank lines": lambda text: "\n" + on_rows(lambda line: line + " \n")(text) + "\n\n",
    "comments": lambda text: "# José's run\n" + on_rows(lambda line: line[:-1] + " # 1 2\n# 3\n")(text),
    "D exponents": on_rows(lambda line: re.sub("[eE]", "D", line)),
    "bare exponents": on_rows(lambda line: re.sub(r"[eE]([-+])(\d\d)\b", r"\g<1>0\2", line)),
    "no last newline": lambda text: text[:-1],
}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    """So that small files have many chunk boundaries."""
    monkeypatch.setattr(tuning, "BLOCK_CHARACTERS", 9000)


@pytest.mark.parametrize("writer", writers.TABLES)
def test_harmless_changes(writer, tmp_path):
    root, *files = writer(tmp_path)
    clean, originals = ct.read(root), [path.read_text() for path in files]
    expected = clean.samples
    for name, change in HARMLESS.items():
        for path, original in zip(files, originals, strict=True):
            if path.suffix not in (".json", ".yaml") or name in ("crlf", "byte-order mark"):
                path.write_bytes(change(original).encode())
        run = ct.read(root)
        assert run.stats(draws=10) == clean.stats(draws=10), name
        np.testing.assert_array_equal(run.samples, expected, err_msg=name)


@pytest.mark.parametrize("writer", writers.TABLES)
def test_ragged_rows_and_stray_text_are_refused_at_their_line(writer, tmp_path):
    root, main, *_ = writer(tmp_path, extra=3)
    lines, rng = main.read_text().splitlines(keepends=True), np.random.default_rng(0)
    gap = "," if writer is writers.anesthetic else " "
    for trial in range(32):
        i = rng.choice(rows_of(lines)[1:-1])
        line, fields = lines[i], list(FIELD.finditer(lines[i]))
        field = fields[rng.integers(len(fields) - 1)]
        before, after = line[: field.start()], line[field.end() :]
        damaged = [
            before + after.removeprefix(gap),
            f"{before}{field[0]}{gap}1.5{after}",
            line[:-1] + gap,  # joined to the next line
            line[: field.end()] + "\n",
            "slurmstepd: error: job cancelled\n" + line,
            before + "*" * len(field[0]) + after,  # Fortran's overflow, which keeps the width
            before + field[0][:-1] + "x" + after,
            before + "\0" * len(field[0]) + after,
        ][trial % 8]
        main.write_text("".join([*lines[:i], damaged, *lines[i + 1 :]]))
        with pytest.raises(ct.InputError, match=rf"{re.escape(main.name)}, line {i + 1}: "):
            ct.read(root)


def outcome(root):
    try:
        run = ct.read(root)
        assert len(run.samples) == len(run)
        return run
    except ct.InputError as error:
        assert "/" in str(error), "the message names no file"
        return None


def assert_no_misread(run, clean, markov):
    """Every point is one of the clean file's, and the statistics move only with a warning."""
    assert abs(run.log_l[:, None] - clean.log_l).min(axis=1).max() < 1e-10
    ours, theirs = run.stats(draws=50), clean.stats(draws=50)
    if ours.warnings:
        return
    for name in ("log_z", "mean_log_l", "d"):
        if value := getattr(ours, name):
            limit = 4 * value.error if markov else 0.5 * getattr(theirs, name).error
            assert abs(value.value - getattr(theirs, name).value) <= limit, name


@pytest.mark.parametrize("writer", writers.EVERY)
def test_any_file_cut_anywhere_or_missing(writer, tmp_path):
    root, *files = writer(tmp_path)
    clean, rng = ct.read(root, burn_in=0), np.random.default_rng(1)
    for path in files:
        whole = path.read_bytes()
        anywhere = rng.integers(len(whole), size=12)
        at_lines = [whole.rfind(b"\n", 0, cut) + 1 for cut in anywhere[:4]]
        for cut in [0, *anywhere, *at_lines, *(len(whole) - rng.integers(1, 30, size=6)), None]:
            path.unlink() if cut is None else path.write_bytes(whole[: max(cut, 0)])
            if run := outcome(root):
                assert_no_misread(run, clean, markov=writer in writers.MARKOV)
        path.write_bytes(whole)


@pytest.mark.parametrize("writer", [writers.polychord, *writers.MARKOV])
def test_a_last_line_cut_short_is_dropped_with_a_warning(writer, tmp_path):
    root, main, *_ = writer(tmp_path)
    text = main.read_text()
    start = text.rindex("\n", 0, -1) + 1
    main.write_text(text[:start])
    expected = ct.read(root)
    for stop in range(len(text.rstrip()) - 6, start + 16, -5):
        main.write_text(text[:stop])
        run = ct.read(root)
        np.testing.assert_array_equal(run.log_l, expected.log_l)
        assert f"line {text.count(chr(10))}: the last line is cut short" in run.info.warnings[0]


@pytest.mark.parametrize(
    ("column", "word", "cause"),
    [(1, "nan", "NaN"), (1, "-inf", "infinite"), (0, "-1", "negative"), (1, "1.2.3", "not a number")],
)
def test_impossible_values_are_refused_at_their_line(tmp_path, column, word, cause):
    root, main, *_ = writers.getdist(tmp_path)
    rows = [line.split() for line in main.read_text().splitlines()]
    rows[200][column] = word
    main.write_text("# a comment\n\n" + "".join(" ".join(row) + "\n" for row in rows))
    with pytest.raises(ct.InputError, match=f"line 203: .*{cause}"):
        ct.read(root)


def test_decimal_commas_and_other_encodings_are_refused(tmp_path):
    root, main, *_ = writers.getdist(tmp_path)
    text = main.read_text()
    for content, cause in [(text.replace(".", ",").encode(), "point"), (text.encode("utf-16"), "UTF-8")]:
        main.write_bytes(content)
        with pytest.raises(ct.InputError, match=cause):
            ct.read(root)


@given(
    values=st.lists(st.lists(st.floats(), min_size=3, max_size=3), min_size=1, max_size=20),
    style=st.sampled_from(["%r", "%.3g", "%30.17E", "%+.16e"]),
    gap=st.sampled_from([" ", "\t", " \t ", ",", ", ", " " * 150]),
)
def test_numbers_are_read_as_python_reads_them(tmp_path_factory, values, style, gap):
    path = tmp_path_factory.getbasetemp() / "numbers.txt"
    words = [[(style % value) for value in row] for row in values]
    path.write_text("".join(gap.join(row) + "\n" for row in words))
    expected = [[float(row[2]), float(row[0])] for row in words]
    np.testing.assert_array_equal(table.read_table(path, [-1, 0]).load([-1, 0]), expected)


@pytest.mark.parametrize("columns", [[-2, -1], [0, 1], [0, 20, 39], [17]])
def test_a_wide_table_gives_the_columns_asked_for_and_then_the_rest(tmp_path, columns):
    values = np.random.default_rng(0).standard_normal((200, 40))
    for style in ("%24.14E", "%-24.14E", "%r "):
        path = writers.table(tmp_path / "wide.txt", values.T, style=style)
        lines = path.read_text().splitlines(keepends=True)
        hidden = "#" + lines[50][1:]  # a comment of a row's length
        path.write_text("".join([*lines[:50], hidden, *lines[50:]]))
        read = table.read_table(path, columns)
        assert read.values.shape == (200, len(columns))
        np.testing.assert_allclose(read.load(columns), values[:, columns], rtol=1e-13)
        np.testing.assert_allclose(read.load(range(40)), values, rtol=1e-13)
        path.write_text("".join([*lines[:50], "1 " + lines[50], *lines[51:]]))
        with pytest.raises(ct.InputError, match="line 51: it has 41 columns"):
            table.read_table(path, columns)
