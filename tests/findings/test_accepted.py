import pytest

from playmimic.core.errors import InputError
from playmimic.findings.accepted import Acceptance, read_accepted

CLEAN = "# Known\nstuck-3fa2 at 41.5, -17  # the café's pit\ncrash-9c1e at the bridge\n"
MEANT = [
    Acceptance("stuck-3fa2", "stuck", (41.5, -17), "the café's pit"),
    Acceptance("crash-9c1e", "crash", None, "at the bridge"),
]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "  \n\n ").encode("cp1252"),
        CLEAN.replace("stuck-3fa2 at 41.5, -17", "STUCK\u20133FA2 at (41.5; \u221217)").encode(),
    ],
)
def test_the_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "accepted").write_bytes(saved)
    assert read_accepted(tmp_path / "accepted") == MEANT


@pytest.mark.parametrize(
    "line",
    [
        "stuk-3fa2",
        "stuck-3fa2 at 41,5, 17,5",
        "stuck-3fa2 at 41",
        "stuck-3fa2 at 60,25 90",
        "stuck-3fa2 at 1,250 3,500",
        "stuck-3fa2 at x 1, y 2, z 3",
        "crash-9c1e is like crash-1111",
    ],
)
def test_a_mistake_is_named_by_its_line(tmp_path, line):
    (tmp_path / "accepted").write_text(f"# Known\n{line}\n")
    with pytest.raises(InputError, match="line 2"):
        read_accepted(tmp_path / "accepted")


@pytest.mark.parametrize(
    "place",
    [
        "at 60,25 90,5",
        "at 60,25; 90,5",
        "at x 60.25, y 90.5",
        "at X=60,25 Y=90,5",
        "(60.25, 90.5)",
        "at [60.25,90.5].",
    ],
)
def test_a_place_is_read_as_people_write_it(tmp_path, place):
    (tmp_path / "accepted").write_text(f"stuck-3fa2 {place}  # 2 pits")
    assert read_accepted(tmp_path / "accepted") == [
        Acceptance("stuck-3fa2", "stuck", (60.25, 90.5), "2 pits")
    ]


def test_a_line_of_the_report_keeps_its_place(tmp_path):
    (tmp_path / "accepted").write_text(
        "stuck-3fa2 (new): It sticks at x 60.58, y -2, in 3 matches."
    )
    assert read_accepted(tmp_path / "accepted")[0].position == (60.58, -2)


def test_every_id_on_a_line_counts_but_those_in_its_comment(tmp_path):
    (tmp_path / "accepted").write_text("stuck-3fa2 at 1, 2, crash-9c1e hang-0000 # not hang-1111")
    assert [(one.id, one.position) for one in read_accepted(tmp_path / "accepted")] == [
        ("stuck-3fa2", (1, 2)),
        ("crash-9c1e", None),
        ("hang-0000", None),
    ]
