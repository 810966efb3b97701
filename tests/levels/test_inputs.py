from playmimic.levels.inputs import read_levels


def test_a_level_comes_before_its_numbered_sequels(tmp_path):
    for name in ("cave10", "cave", "cave2"):
        (tmp_path / f"{name}.txt").write_text("S.G")
    assert list(read_levels([tmp_path])) == ["cave", "cave2", "cave10"]
    assert list(read_levels([tmp_path / "*.txt"])) == ["cave", "cave2", "cave10"]
