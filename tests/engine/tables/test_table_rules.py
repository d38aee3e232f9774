"""Tables that hold more than data, or that spell it unusually."""

import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from engine.core.errors import InputError
from engine.distributions.populations import DataPopulation
from engine.tables import Ambiguous, ReadOptions, read_file, read_text
from engine.tables.columns import DATASETS, resolve_files_from
from tests.engine.tables.ordinary_tables import generate_table

FILES = Path(__file__).parent / "files"


def read_values(source, name="x", **options):
    read = read_file if isinstance(source, Path) else read_text
    return read(source, ReadOptions(**options)).numbers(name).values[0].tolist()


def get_question(source, name="x", **options):
    with pytest.raises(Ambiguous) as caught:
        read_values(source, name, **options)
    return caught.value


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("x\n10\n12\n11\n13\n46\n", [6]),
        ("x\n46\n10\n12\n11\n13\n", [2]),
        ("id,name,x\n1,A,10\n2,B,12\n3,C,11\n4,D,15\n5,Total,48\n", [6]),
        ("name,x\nA,10\nB,12\nSubtotal,22\n" + "".join(f"P{i},{10 + i % 3}\n" for i in range(15)), [4]),
        ("x\n170\n172\n181\n165\n\n172\n6.68\n", [7, 8]),
        ("Name,Status,x\nA,Beendet,6.00\nB,Beendet,8.00\nC,Beendet,10.00\nGesamtdurchschnitt,,8.00\n", [5]),
        ("nimi,x\nA,10\nB,12\nC,11\nD,13\nYhteensä,46\n", [6]),
        ("nimi,x\nA,10\nB,12\nC,11\nD,14\nKeskiarvo,11.75\n", [6]),
        ("名前,y,x\nA,60,71\nB,75,93\nC,90,52\n平均,75,72\n", [5]),
        ("nimi,x\nA,14\nB,25\nVälisumma,39\nC,31\nD,18\nE,7\nVälisumma,56\nYhteensä,95\n", [4, 8, 9]),
        ("area,x\nNorth,390\nA,140\nB,250\nSouth,560\nC,310\nD,180\nE,70\n", [2, 5]),
        ("id,x\n1,14\n2,25\n3,31\n,23.33\n4,18\n5,7\n6,12\n,12.33\n", [5, 9]),
        ("name,x\nA,14\nB,25\nC,31\nMean,23.3\nD,18\nE,7\nF,12\nMean,12.3\n", [5, 9]),
        ("name,x\nMedian,12\n" + "".join(f"P{i},{i}\n" for i in range(25)), [2]),
        ("Student,ID,x\n    Points Possible,,20.00\nA,1,10.00\nB,2,12.00\nC,3,8.00\n", [2]),
        ("Student,ID,x\n,,Manual Posting\n    Points Possible,,20.00\nA,1,10.00\nB,2,12.00\nC,3,8.00\n", [3]),
        ("Student,ID,x\nMögliche Punkte,,20\nA,1,10\nB,2,12\nC,3,8\n", [2]),
        ("name,x,after\n,2023,2024\nA,10,11\nB,12,14\nC,11,15\n", [2]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_summary_rows_raise_question_that_each_policy_resolves(text, rows):
    question = get_question(text)
    assert (question.key, list(question.choices.values())) == ("summary_rows", ["skip", "keep"])
    assert question.question.startswith(f"Row {rows[0]} ")
    assert read_text(text, ReadOptions(summary_rows="skip")).find_skipped_summary_rows("x") == rows
    data = read_values(text, summary_rows="skip")
    assert data == read_values(text, skip_rows=rows)
    assert len(read_values(text, summary_rows="keep")) == len(data) + len(rows)


@pytest.mark.parametrize("label", ["Subtotal", "Välisumma", ""])
def test_subtotals_are_found_throughout_a_long_table(label):
    groups = np.random.default_rng(0).integers(100, 900, (300, 25)).tolist()
    lines = (f"{name},{value}" for group in groups for name, value in [*(("P", v) for v in group), (label, sum(group))])
    assert read_values("name,x\n" + "\n".join(lines), summary_rows="skip") == np.ravel(groups).tolist()


@pytest.mark.parametrize(
    ("rows", "summary_count"),
    [
        ("CA,412 NY,380 SD,57 TX,351 WA,166 OH,203 Total,1569", 1),
        ("CA,412 NY,380 TX,351 WA,166 OH,203 SD,57 Total,1569", 1),
        ("SD,57 CA,412 NY,380 TX,351 WA,166 OH,203 Total,1569", 1),
        ("CA,412 NY,380 TX,351 WA,166 OH,203 SD,57 Mean,261.5", 1),
        ("CA,412 NY,380 SD,57 TX,351 WA,166 OH,203 Total,9000", 1),
        ("CA,412 NY,380 SD,57 TX,351 WA,166 OH,203 Yhteensä,1569", 1),
        ("CA,412 NY,380 SD,57 TX,351 WA,166 OH,203", 0),
        ("Poor,31 Average,40 Good,49 Total,120", 1),
        ("Poor,31 Fair,17 Average,40 Good,49 Great,22 Yhteensä,159", 1),
        ("A,412 B,380 C,351 D,166 E,203 Total,1512 SD,110.4", 2),
        ("A,412 B,380 C,351 D,166 E,203 SD,110.4 Total,1512", 2),
        ("A,412 B,380 C,351 D,166 E,203 Mean,300 SD,99", 2),
        ("A,412 B,380 C,351 D,166 E,203 SD,99", 1),
        ("A,412 B,380 C,351 D,166 E,203 Sum,1512 Total,3024", 2),
        ("A,4 B,4 C,3 Variance,0.2 Total,11", 2),
        ("A,10 B,20 C,30 Min,10 Max,30 Mean,20 Count,3 Total,60", 5),
    ],
)
def test_each_labelled_row_is_classified_on_its_own_evidence(rows, summary_count):
    text = "name,x\n" + rows.replace(" ", "\n")
    values = [float(row.split(",")[1]) for row in rows.split()]
    data_count = len(values) - summary_count
    assert read_values(text, summary_rows="skip") == values[:data_count]
    assert read_values(text, summary_rows="keep") == values
    if summary_count:
        assert get_question(text).question.startswith(f"Row {data_count + 2} ")
    else:
        assert read_values(text) == values


def test_row_labelled_sd_is_data_when_its_subtotal_includes_it():
    groups = [f"A{index},40\nB{index},31\nSubtotal,71\n" for index in range(9)]
    text = "state,x\nND,64\nNE,180\nSD,57\nSubtotal,301\n" + "".join(groups) + "Total,940\n"
    assert read_values(text, summary_rows="skip") == [64, 180, 57, *[40, 31] * 9]


def test_random_footers_of_real_statistics_are_always_excluded():
    statistics = {
        "Total": np.sum,
        "Mean": np.mean,
        "Median": np.median,
        "SD": lambda x: np.std(x, ddof=1),
        "Count": len,
        "Minimum": np.min,
        "Maximum": np.max,
        "Variance": np.var,
    }
    rng = np.random.default_rng(0)
    for _ in range(300):
        data = rng.integers(0, rng.choice([2, 6, 100]), (2, rng.choice([3, 4, 6, 20])))
        digits = rng.choice([0, 1, 2])
        rows = [(f"P{index}", *pair) for index, pair in enumerate(data.T)]
        for label in rng.choice(list(statistics), rng.integers(1, 5), replace=False):
            rows.append((label, *(round(float(statistics[label](column)), digits) for column in data)))
        text = "id,name,y,x\n" + "".join(f"{index},{name},{y},{x}\n" for index, (name, y, x) in enumerate(rows, 1))
        skipped_rows = read_text(text, ReadOptions(summary_rows="skip")).find_skipped_summary_rows("x")
        assert set(range(data.shape[1] + 2, len(rows) + 2)) <= set(skipped_rows), text


def test_interior_row_that_holds_the_standard_deviation_is_a_summary():
    text = "name,x\nA,412\nB,380\nSD,110.4\nC,351\nD,166\nE,203\n"
    assert read_values(text, summary_rows="skip") == [412, 380, 351, 166, 203]


def test_row_labelled_sd_is_data_beside_missing_codes_and_a_total():
    text = "name,x,score\n,cm,%\nsa,158,84%\nsb,185,84%\nsd,190,89%\nse,-999,71%\nsf,187,79%\nTotal,720,\n"
    assert get_question(text).question == 'Row 8 is called "Total". Is it part of the data?'
    assert read_values(text, summary_rows="skip", missing=[-999]) == [158, 185, 190, 187]


def test_last_row_confirms_only_trailing_rows():
    text = "id,x\na,1\nb,2\nTotal,3\n"
    assert (read_values(text, last_row=3), read_values(text, last_row=4)) == ([1, 2], [1, 2, 3])
    assert get_question("id,x\na,1\nb,2\nSubtotal,3\nc,5\nTotal,8\n", last_row=5).key == "summary_rows"


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([20, 22, -999, 24, -999, 21], ["-999"]),
        ([-3.5, 8, -9999, 4], ["-9999"]),
        ([-3.5, 8, -99.9, 4, 1], ["-99.9"]),
        ([61, 999, 75, 58], ["999"]),
        ([1, 5, 98, 3, 99, 2, 4], ["98", "99"]),
        ([1, 5, -9, 3, 2, -9, 4], ["-9"]),
        ([1, 5, 9, 3, 2, 9, 4, 4, 2, 3], ["9"]),
        ([23, 35, -1, 41, 29, -1], ["-1"]),
    ],
)
def test_missing_codes_raise_question(values, codes):
    text = "x\n" + "\n".join(map(str, values))
    question = get_question(text)
    declared, denied = question.choices.values()
    assert (question.key, declared) == ("missing", codes)
    assert read_values(text, missing=denied) == values
    assert get_question(text, missing=["absent"]).choices["treat as missing"] == ["absent", *codes]
    assert read_values(text, missing=[]) == values
    assert read_values(text, missing=codes) == [value for value in values if str(value) not in codes]


@pytest.mark.parametrize("code", ["-999", "-999.0"])
@pytest.mark.parametrize("footer", ["Yhteensä,196", "Yhteensä,1195", "Keskiarvo,24.5", "Total,196"])
def test_summary_row_is_excluded_whether_or_not_it_includes_missing_codes(footer, code):
    text = f"name,x\nA,170\nB,165\nC,{code}\nD,181\nE,158\nF,175\nG,169\nH,177\nI,refused\n{footer}\n"
    missing = [-999, "refused"]
    assert get_question(text, missing=missing).question.startswith("Row 11 ")
    table = read_text(text, ReadOptions(missing=missing, summary_rows="skip"))
    columns = table.numbers("x")
    assert (columns.values[0].tolist(), columns.skipped) == ([170, 165, 181, 158, 175, 169, 177], 2)
    assert table.find_skipped_summary_rows("x") == [11]


def test_a_scenario_declares_its_missing_values(tmp_path):
    (tmp_path / "ages.csv").write_text("id,x\n1,20\n2,0.0\n3,24\n4, Refused\n5,21\n", encoding="utf-8")
    with resolve_files_from(tmp_path):
        population = DataPopulation(file="ages.csv", column="x", missing=[0, "refused"], skip_rows=[6])
    assert (population.values.array.tolist(), population.skipped) == ([20, 24], 2)


@pytest.mark.parametrize(
    "text",
    [
        "id,x\n1,70%\n2,90%\n3,55 %\n",
        "x\n70 %\n90 %\n55 %\n",
        'id,x\n1,"70.00 / 100"\n2,90/100\n3,55 / 100.0\n',
        "x\n70 / 100\n90 / 100\n55 / 100\n",
        "id,x\n1,70\n2,:\n3,90\n4,***\n5,#NULL!\n6,55\n",
        "# Pulse, at rest\n# 3 people\nid x\n1 70\n# a break\n2 90\n3 55\n",
        '#version 2\nnote,x\n"a\n# b",70\nc,90\n# "open\nd,55\n',
        "# made by a script\n# x y\n70.0 60.0\n90.0 80.0\n55.0 55.0\n",
        "# x,y\n70,6.5\n90,8.5\n55,5.5\n",
        "# x\n70\n90\n55\n",
        "#,x\n1,70\n2,90\n3,55\n",
        "#\tx\n1\t70\n2\t90\n3\t55\n",
        "rank,x\n#1,70\n#2,90\n#3,55\n",
        "rank,x\n# 1,70\n# 2,90\n# 3,55\n",
        'x weight name\n70.0  3000\t"red saloon"\n90.0  2000\t"small blue hatchback"\n55.0  2500\t"van"\n',
        "name\t\tx\nAnn Lee\t\t70\nAlexandra Li\t90\nBo\t\t55\n",
        "x\tweight\n1\t70\t60\n2\t90\t80\n3\t55\t55\n",
        '"x"\n"1" 70\n"2" 90\n"3" 55\n',
        "x\n1\t70\n2\t90\n3\t55\n",
        "name,x\n,kg\nA,70\nB,90\nC,55\n",
        "name,x,y\nunit,kg,kg\nA,70,1\nB,90,2\nC,55,4\n",
        "```csv\nid,x\n1,70\n2,90\n3,55\n```\n",
        '```json\n// scores\n{"x": 70}\n{"x": 90}\n{"x": 55}\n```',
        '[\n  {"x": 70},\n  {"x": 90},\n  {"x": 55}\n]',
        "x\n(kg)\n70\n90\n55\n",
        "Weight\nx\n70\n90\n55\n",
        "Details,Values\nid,x\n1,70\n2,90\n3,55\n",
        'Progress,x\nProgress,Hours of sleep\n"{""ImportId"":""p""}","{""ImportId"":""Q""}"\n100,70\n100,90\n100,55\n',
        "name,x\nYour name,How much do you weigh?\nA,70\nB,90\nC,55\n",
        '{"id": 0, "x": 70.0}\n\n{"x": 90, "extra": [1]}\n{"id": 2, "x": null}\n{"id": 3, "x": "55"}\n',
    ],
)
def test_unambiguous_formats_parse_without_question(text):
    assert read_values(text) == [70, 90, 55]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("x\n2\n4\n3\n5\n1\n3\n2\n4\n3\n", "x", [2, 4, 3, 5, 1, 3, 2, 4, 3]),
        ("day,x\n1,-9\n2,-4\n3,3\n4,-9\n5,-1\n6,6\n7,-12\n", "x", [-9, -4, 3, -9, -1, 6, -12]),
        ("x\n20\n30\n25\n", "x", [20, 30, 25]),
        ("x\n4.99\n9.99\n99.99\n7.99\n5.99\n", "x", [4.99, 9.99, 99.99, 7.99, 5.99]),
        ("id,x\n1,1.125\n2,2\n3,3.375\n", "x", [1.125, 2, 3.375]),
        ("id,film,x\n1,Total Recall,7\n2,Up,8\n3,Mean Girls,6\n4,Heat,9\n", "x", [7, 8, 6, 9]),
        ("14.1\t5.42\t3.3\t1\n15\t\t5.7\t3.4\t1\n13.2\t5.1\t3.1\t2\n", "column 2", [5.42, 5.7, 5.1]),
        ("a\tb\tc\n1\t\t3\n4\t5\t6\n7\t8\n", "b", [5, 8]),
        ("name,25%,50%\nA,1,2\nB,3,4\n", "50%", [2, 4]),
        ("# of cats,x\n1,2.5\n3,4.5\n", "# of cats", [1, 3]),
        ("Heights\ncm\n170\n180\n", "cm", [170, 180]),
        ('{"score": {"f1": 0.125}}\n{"score": {"f1": 1.500}}\n', "score.f1", [0.125, 1.5]),
    ],
)
def test_values_resembling_summaries_or_codes_are_data(text, name, expected):
    assert read_values(text, name) == expected


@pytest.mark.parametrize(
    ("text", "key", "expected_by_choice"),
    [
        ("name,x\nA,1.500\nB,2.250\nC,900\n", "decimal", {".": [1.5, 2.25, 900], ",": [1500, 2250, 900]}),
        ("x,y\nAnn,1.5,7\nBo,2.5,8\n", "row_names", {True: [1.5, 2.5]}),
        ("id\tx\n1\t5\tlate\n2\t6\tearly\n", "row_names", {False: [5, 6]}),
        ("x\n1 170\n2 180\n3 160\n", "separator", {" ": [170, 180, 160], "none": [1170, 2180, 3160]}),
    ],
)
def test_ambiguous_layout_raises_question(text, key, expected_by_choice):
    question = get_question(text)
    assert question.key == key
    assert set(expected_by_choice) <= set(question.choices.values())
    assert {choice: read_values(text, **{key: choice}) for choice in expected_by_choice} == expected_by_choice


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,x\n1,80%\n2,0.65\n", "Row 3 .* same scale"),
        ("id,x\n1,7/10\n2,15/20\n", "Row 3 .* same scale"),
        ("id,x\n1,7/2024\n2,8/2024\n3,5\n", "not a number"),
        ("id,x\n1,61,5\n2,72,3\n", "Row 2 has 3 cells"),
        ('{"x": 1}\n{"x": 2\n', "Line 2 is not valid JSON"),
        ('{"x": 1}\n[2]\n', "Line 2 is not a JSON object"),
    ],
)
def test_invalid_table_error_names_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_values(text)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("missing", [[1]]),
        ("skip_rows", [0]),
        ("skip_rows", "2"),
        ("summary_rows", 1),
        ("hidden_rows", "yes"),
        ("row_names", 1),
    ],
)
def test_invalid_option_error_names_key(key, value):
    with pytest.raises(InputError) as caught:
        ReadOptions(**{key: value})
    assert caught.value.key == key


def test_excluded_rows_remain_in_preview():
    table = read_text("name,x\n,kg\nA,70\n# late\nB,90,extra\nC,55\n", ReadOptions(skip_rows=[5]))
    assert table.excluded_rows == {2: "subheader", 4: "comment", 5: "listed"}
    assert (table.row_count, table.preview_rows, table.preview[0]) == (2, (2, 3, 4, 5, 6), ("", "kg"))


@pytest.mark.parametrize("content", ["ikä;x\r\n21;£3,50\r\n23;£4,25\r\n", "x\r\n£3.50\r\n£4.25\r\n"])
def test_windows_1252_is_decoded(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content.encode("cp1252"))
    assert read_values(tmp_path / "a.csv") == [3.5, 4.25]
    assert content.startswith(read_file(tmp_path / "a.csv").names[0])


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])
def test_hidden_rows_raise_question(suffix):
    path = FILES / f"hidden-row{suffix}"
    assert str(get_question(path)).startswith(f"hidden_rows: {path.name}: Row 4 is hidden")
    assert read_values(path, hidden_rows="skip") == [170, 172, 165]
    assert read_values(path, hidden_rows="keep") == [170, 172, 140, 165]


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_uncalculated_formula_error_names_cell(suffix):
    path = FILES / f"uncalculated{suffix}"
    with pytest.raises(InputError, match='Row 4 of column "x" holds a formula that was saved without its result'):
        read_values(path)
    assert (read_values(path, "id"), read_values(path, skip_rows=[4])) == ([1, 2, 3, 4], [170, 172, 165])


def test_placeholder_zeros_count_as_uncalculated(tmp_path):
    with zipfile.ZipFile(FILES / "uncalculated.xlsx") as source, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as copy:
        for part in source.namelist():
            copy.writestr(part, source.read(part).replace(b"<v />", b"<v>0</v>").replace(b"<v></v>", b"<v>0</v>"))
    with pytest.raises(InputError, match="without its result"):
        read_values(tmp_path / "a.xlsx")


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_AS is enforced only on Linux")
def test_stray_cell_is_ignored_or_reported_within_memory_limit():
    script = """if True:
        import resource, sys
        resource.setrlimit(resource.RLIMIT_AS, (1_500_000_000,) * 2)
        from engine.core.errors import InputError
        from engine.tables import read_file
        for path in sys.argv[1:]:
            try:
                print(read_file(path).numbers("x").values[0].tolist())
            except InputError as error:
                print(error)
    """
    paths = [FILES / name for name in ("stray-cell.xlsx", "stray-cell.xls", "stray-cell.ods", "stray-text.xlsx")]
    environment = {"OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": str(FILES.parents[3])}
    command = [sys.executable, "-c", script, *paths]
    lines = subprocess.run(
        command, capture_output=True, encoding="utf-8", check=True, env=environment
    ).stdout.splitlines()
    assert lines[0] == "[170.0, 172.0, 140.0, 165.0]"
    assert 'sheet "Data" has 11 filled cells but extends to IV65536' in lines[1]
    assert ["extends to CV1000000" in line for line in lines[2:]] == [True, True]
    assert read_values(paths[-1], last_row=5) == [170, 172, 140, 165]


@pytest.mark.parametrize("name", DATASETS)
def test_bundled_data_raise_no_question(name):
    table = read_file(DATASETS[name])
    for column in table.numeric_names:
        columns = table.numbers(column)
        assert len(columns.values[0]) + columns.skipped == table.row_count


def test_random_ordinary_tables_are_read_exactly_and_rarely_raise_a_question():
    rng, question_count = np.random.default_rng(0), 0
    for _ in range(500):
        *_, text, expected = generate_table(rng)
        try:
            assert read_values(text) == expected
        except Ambiguous:
            question_count += 1
    assert question_count <= 5  # A rate of 0.2% exceeds this with probability 0.0006.


def test_commented_header_is_found_below_a_skipped_row():
    table = read_text("title\n# x,y\n1,2\n3,4\n", ReadOptions(skip_rows=(1,)))
    assert table.names == read_text("# x,y\n1,2\n3,4\n").names == ("# x", "y")
    assert table.numbers("y").values[0].tolist() == [2, 4]
