import pytest

from playmimic.analysis.accepted import Acceptance, read_accepted
from playmimic.core.errors import InputError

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


@pytest.mark.parametrize("line", ["stuk-3fa2", "stuck-3fa2 at 41,5, 17,5", "stuck-3fa2 at 41"])
def test_a_mistake_is_named_by_its_line(tmp_path, line):
    (tmp_path / "accepted").write_text(f"# Known\n{line}\n")
    with pytest.raises(InputError, match="line 2"):
        read_accepted(tmp_path / "accepted")
