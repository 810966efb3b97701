from pathlib import Path
from typing import Any

import numpy as np
import pytest

import playmimic
from playmimic.recordings.importers.importing import import_files
from playmimic.recordings.importers.source import ImportOptions

CLEAN = "run,x,höhe,steer,note\n7,0.5,1250.25,-1,ok\n7,1.5,2,0.125,a b\n8,3,4.75,1,ok\n"
ROWS = CLEAN.partition("\n")[2]
MATCHES = [[[0.5, 1250.25, -1], [1.5, 2, 0.125]], [[3, 4.75, 1]]]
BY_NAME = {"observation": "x,höhe", "action": "steer", "match": "run"}
BY_NUMBER = {"observation": "2,3", "action": "4", "match": "1"}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def bring(folder: Path, table: str | bytes, **options: Any) -> str:
    (folder / "log.csv").write_bytes(table.encode() if isinstance(table, str) else table)
    return import_files(folder / "log.csv", folder / "out", ImportOptions(**BY_NAME | options))


def read_back(folder: Path) -> list[list[list[float]]]:
    return [
        [[*match.observation(t), *match.action(t)] for t in range(len(match))]
        for match in playmimic.load(folder / "out")
    ]


def test_a_row_is_a_step_and_its_columns_keep_their_names(tmp_path: Path) -> None:
    imported = bring(tmp_path, CLEAN, position="höhe,x", rate=30)
    assert read_back(tmp_path) == MATCHES
    first = playmimic.load(tmp_path / "out")[0]
    assert first.spec.observation[0].columns == ("x", "höhe")
    assert first.observation(0).dtype == np.float64
    assert np.array_equal(first.read_track().positions, [[1250.25, 0.5], [2, 1.5]])
    assert (first.spec.rate, first.header.has_rewards) == (30, False)
    assert first.outcome.ending == "finished"
    assert "2 matches, 3 steps" in imported
    with pytest.raises(IndexError):
        first.observation(2)


SAVED_AS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace("a b", "ab").replace(",", "  "),
    "comma and space": CLEAN.replace(",", ", "),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands": CLEAN.replace("1250.25", '"1,250.25"'),
    "European thousands": EUROPEAN.replace("1250", "1.250"),
    "sep line": "sep=;\n" + EUROPEAN,
    "titles": "Playtest log, March\nVersion,3,,,\n\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
    "loose names": CLEAN.replace("run,x,höhe", " Run , X ,HÖHE"),
    "separator at the end": CLEAN.replace("\n", ",\n"),
    "remarks left out": CLEAN.replace(",ok", ""),
    "a remark of two lines": CLEAN.replace("a b", '"a\nb"'),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "no last line ending": CLEAN.rstrip(),
    "savetxt": "# " + CLEAN.replace("0.5", "5.000e-01").replace("\n7,1", "\n7.0,1"),
    "Excel UTF-8": CLEAN.encode("utf-8-sig"),
    "Excel Unicode": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "Windows": EUROPEAN.encode("cp1252"),
}


@pytest.mark.parametrize("table", SAVED_AS.values(), ids=SAVED_AS)
def test_however_it_was_saved_a_table_reads_the_same(tmp_path: Path, table: str | bytes) -> None:
    bring(tmp_path, table)
    assert read_back(tmp_path) == MATCHES


@pytest.mark.parametrize("table", [ROWS, CLEAN, "My log\n" + ROWS, EUROPEAN.partition("\n")[2]])
def test_columns_go_by_number_with_or_without_a_header(tmp_path: Path, table: str) -> None:
    bring(tmp_path, table, **BY_NUMBER)
    assert read_back(tmp_path) == MATCHES


@pytest.mark.parametrize(("name", "code_page"), [("výška_ř", "cp1250"), ("ось", "cp1251")])
def test_a_typed_name_settles_the_code_page(tmp_path: Path, name: str, code_page: str) -> None:
    bring(tmp_path, CLEAN.replace("höhe", name).encode(code_page), observation=f"x,{name}")
    assert read_back(tmp_path) == MATCHES


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (CLEAN, {"action": None}, '--action.*"run", "x", "höhe", "steer", "note"'),
        (ROWS, {}, "no header, so its columns go by number"),
        (CLEAN, {"action": "stear"}, 'Did you mean "steer"'),
        (CLEAN, {"action": "6"}, 'names the column "6"'),
        (CLEAN, {"observation": "x,X"}, "twice"),
        (CLEAN, {"position": "x"}, "--position names 1 column"),
        (CLEAN, {"rate": 0}, "--rate is 0"),
        (CLEAN.replace("note", "x"), {}, '2 columns named "x"'),
        (CLEAN.replace("4.75", ""), {}, 'row 4, column "höhe" is empty'),
        (CLEAN.replace("4.75", "NaN"), {}, 'row 4, column "höhe" holds "NaN"'),
        (CLEAN.replace("4.75", "1e999"), {}, 'holds "1e999"'),
        (CLEAN.replace("4.75", '"4,75"'), {}, "before it have a decimal point"),
        (CLEAN.replace("4.75", "4,75"), {}, "Row 4 .* has 6 cells.*semicolons"),
        (CLEAN.replace(",0.125,a b", ""), {}, "Row 3 .* has 3 cells"),
        (CLEAN.replace("\n8", "\n"), {}, 'row 4, column "run" is empty'),
        (CLEAN.replace("a b", '"a b'), {}, "Row 3 .* quotation mark"),
        (CLEAN + CLEAN, {}, "Row 5 .* repeats the header"),
        (CLEAN + "Total,5,1257,0.125,\n", {}, '"Total" row'),
        (ROWS.replace("0.5", "oops"), BY_NUMBER, 'row 1, column 2 holds "oops"'),
        ("nan,nan,nan,nan,ok\n" + ROWS, BY_NUMBER, 'row 1, column 2 holds "nan"'),
        ("7,0.5\n" + ROWS, BY_NUMBER, "Row 1 .* has 2 cells"),
        ('1,2,"1,250",4\n', BY_NUMBER, "may mean 1.250 or 1250"),
        ("1,0,0,0\n2,0,0,0\n" * 3, BY_NUMBER, "mixed together"),
        (CLEAN.partition("\n")[0], {}, "no rows"),
        ("\n", {}, "is empty"),
        ("[[[0.5, 1], [2]]]", {}, "is a Godot recording"),
    ],
)
def test_a_bad_table_is_named_and_leaves_nothing(
    tmp_path: Path, table: str, options: dict[str, Any], message: str
) -> None:
    with pytest.raises(playmimic.InputError, match=message):
        bring(tmp_path, table, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]


def test_a_failed_import_leaves_earlier_ones_as_they_were(tmp_path: Path) -> None:
    bring(tmp_path, CLEAN)
    before = set((tmp_path / "out").iterdir())
    with pytest.raises(playmimic.InputError):
        bring(tmp_path, CLEAN + "9,1,1,left,ok\n")
    assert set((tmp_path / "out").iterdir()) == before


def endings(folder: Path) -> list[str]:
    return [match.outcome.ending for match in playmimic.load(folder / "out")]


@pytest.mark.parametrize(
    "cut",
    ["8", "8,5", "8,5,", "8,5,2,-", "8,5\n", '8,5,2,1,"a', "8,5,2,0.\0\0\0\0", "\0" * 200_000],
    ids=lambda cut: repr(cut[:9]),
)
def test_a_cut_last_row_is_named_and_the_rest_of_its_match_is_kept(tmp_path, cut):
    assert "Row 5 of" in bring(tmp_path, CLEAN + cut)
    assert read_back(tmp_path) == MATCHES
    assert endings(tmp_path) == ["finished", "interrupted"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_log_that_is_cut_within_a_letter_keeps_its_steps(tmp_path, encoding):
    bring(tmp_path, (CLEAN.rstrip() + " é").encode(encoding)[:-1])
    assert read_back(tmp_path) == MATCHES


def test_a_cut_row_of_a_new_match_leaves_the_one_before_finished(tmp_path):
    assert "Row 5 of" in bring(tmp_path, CLEAN + "9,5")
    assert (read_back(tmp_path), endings(tmp_path)) == (MATCHES, ["finished"] * 2)


@pytest.mark.parametrize("last", ["", "-", "-1", "-1.", "-1.2"])
def test_a_row_that_is_cut_inside_its_last_number_gives_no_wrong_step(tmp_path, last):
    table = "run,x,höhe,steer\n" + "1,2,3,-1.25\n" * 12 + f"1,2,3,{last}"
    assert "Row 14 of" in bring(tmp_path, table)
    assert read_back(tmp_path) == [[[2, 3, -1.25]] * 12]


def test_a_last_cell_that_is_cut_to_no_number_is_damage_in_any_format(tmp_path):
    assert "row 4" in bring(tmp_path, "run,x,höhe,steer\n1,2,3,0.5\n1,2,3,1\n1,2,3,1e-")
    assert (len(read_back(tmp_path)[0]), endings(tmp_path)) == (2, ["interrupted"])


@pytest.mark.parametrize(
    "table",
    [
        "run,x,höhe,steer\n1,1,1,1\n1,2,2,2@1,4,4,4\n1,5\n",
        '{"run":1,"x":1,"höhe":1,"steer":1}\n{"ru@{"run":1,"x":4,"höhe":4,"steer":4}\n{"run":1,"x',
    ],
)
def test_no_match_runs_across_the_nuls_of_a_power_cut(tmp_path, table):
    assert "damaged in 2 places" in bring(tmp_path, table.replace("@", "\0" * 50))
    assert read_back(tmp_path) == [[[1, 1, 1]], [[4, 4, 4]]]
    assert endings(tmp_path) == ["interrupted"] * 2


def test_a_first_row_that_a_power_cut_damaged_is_told_of(tmp_path):
    assert "damaged" in bring(tmp_path, "run,x,höhe,steer\n1,1,1\0\n1,2,2,2\n1,4,4,4\n")
    assert read_back(tmp_path) == [[[2, 2, 2], [4, 4, 4]]]


@pytest.mark.parametrize("rows", ["7,1,2,3,4\n8,5,6,7,8\n", "7,1.0,2,3,\n8,5,6,7,ok\n"])
@pytest.mark.parametrize("separator", ",;")
def test_a_header_with_a_name_too_few_says_so_and_goes_by_number(tmp_path, rows, separator):
    table = f"run,x,höhe,steer\n{rows}".replace(",", separator)
    with pytest.raises(playmimic.InputError, match="4 names, but every row has 5 cells") as refusal:
        bring(tmp_path, table)
    assert "comma" not in str(refusal.value)
    bring(tmp_path, table, **BY_NUMBER)
    assert read_back(tmp_path) == [[[1, 2, 3]], [[5, 6, 7]]]


def test_decimal_commas_between_commas_are_not_taken_for_unnamed_columns(tmp_path):
    with pytest.raises(playmimic.InputError, match="semicolons"):
        bring(tmp_path, "run,x,höhe,steer\n7,0,5,1,25,0,75\n7,1,5,2,25,1,75\n", **BY_NUMBER)


def test_importing_again_adds_only_what_is_missing(tmp_path: Path) -> None:
    bring(tmp_path, CLEAN)
    assert "nothing was added" in bring(tmp_path, CLEAN, action=" STEER")
    playmimic.load(tmp_path / "out")[0].path.unlink()
    bring(tmp_path, CLEAN)
    assert read_back(tmp_path) == MATCHES
    bring(tmp_path, CLEAN.replace("4.75", "5"))
    assert len(read_back(tmp_path)) == 4


def test_without_a_match_column_all_rows_are_one_match(tmp_path: Path) -> None:
    assert "--match" in bring(tmp_path, CLEAN, match=None)
    assert read_back(tmp_path) == [MATCHES[0] + MATCHES[1]]


def test_an_id_that_comes_back_starts_a_new_match(tmp_path: Path) -> None:
    assert 'Row 5, column "run" goes back to "7"' in bring(tmp_path, CLEAN + ROWS)
    assert read_back(tmp_path) == MATCHES * 2


def test_a_later_row_settles_what_a_comma_means(tmp_path: Path) -> None:
    bring(tmp_path, "1\t1,250\t2\t3\n1\t0,5\t2\t3\n", **BY_NUMBER)
    assert read_back(tmp_path) == [[[1.25, 2, 3], [0.5, 2, 3]]]


def test_a_doubtful_mark_is_never_read_in_silence(tmp_path: Path) -> None:
    assert '"1.250", which was read with a decimal point' in (
        bring(tmp_path, "1;1.250;2;3\n", **BY_NUMBER)
    )
    assert '"1.250", which was read as 1250' in (bring(tmp_path, "1;1.250;2,5;3\n", **BY_NUMBER))


def test_columns_that_pandas_named_by_numbers_are_a_header(tmp_path: Path) -> None:
    bring(tmp_path, ",0,1,steer\n0,0.5,2,-1\n1,1.5,3,1\n", observation="0,1", match=None)
    assert read_back(tmp_path) == [[[0.5, 2, -1], [1.5, 3, 1]]]
    said = bring(tmp_path, ",0,1,2\n0,0.5,2,-1\n", **BY_NUMBER | {"match": None})
    assert "If it is a header, delete it" in said
