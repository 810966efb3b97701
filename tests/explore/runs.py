import json
from pathlib import Path

from playmimic.playtest.explore import explore
from playmimic.runner.worker import GameConfig

FILE = Path(__file__).with_name("dungeon.py")


def dungeon(name="Dungeon", hang_seconds=10, **options):
    return GameConfig(f"{FILE}:{name}", options, hang_seconds)


def explored(run, game=None, steps=20_000, **options):
    """Its report.json."""
    explore(game or dungeon(), run, steps=steps, **{"workers": 1} | options)
    return json.loads((run / "report.json").read_text())


def kinds(report, blame="game"):
    found = (one for one in report["findings"] if one["status"] != "fixed")
    return sorted(one["kind"] for one in found if one["blame"] == blame)
