import pytest

import playmimic
from tests.command import TRACK, refusal, run

pytestmark = pytest.mark.slow

SETTINGS = f"""# Réglages
game = '{TRACK}'
player = "steady"
matches = 5
set = {{ steps = 4 }}

[record]
out = "démos"
matches = 2
hang_seconds = 9
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_commands_table_overrules_the_top(tmp_path, encoding):
    (tmp_path / "playmimic.toml").write_text(SETTINGS, encoding, newline="\r\n")
    run("record", cwd=tmp_path)
    assert [len(match) for match in playmimic.load(tmp_path / "démos")] == [4, 4]


def test_the_command_line_overrules_the_file_and_adds_to_its_set(tmp_path):
    (tmp_path / "playmimic.toml").write_text(SETTINGS, "utf-8")
    run("record", "--matches", 1, "--set", "gate=text", cwd=tmp_path)
    (match,) = playmimic.load(tmp_path / "démos")
    assert match.header.options == {"steps": 4, "gate": "text"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("matchs = 3", 'Did you mean "matches"?'),
        ("[record]\nminutes = 3", '"minutes" under [record]'),
        ("matches = 2.5", "'2.5' is not a valid integer"),
        ('out = "C:\\Users\\demos"', "single quotes"),
    ],
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, said):
    (tmp_path / "playmimic.toml").write_text(text)
    assert said in refusal("record", TRACK, "--out", "demos", cwd=tmp_path)
