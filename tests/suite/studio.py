"""A folder in which one build after another is tested."""

import json
from pathlib import Path
from xml.etree import ElementTree

from tests.command import run

QUARRY = json.dumps(f"{Path(__file__).with_name('quarry.py')}:Quarry")
WALK = '[jobs.walk]\nrun = "playtest"\nplayer = "walker"\nmatches = 3\n'
SEARCH = '[jobs.search]\nrun = "explore"\nsteps = 3000\n'


class Studio:
    def __init__(self, folder, jobs):
        self.folder, self.history = folder, folder / "history"
        self.configure(jobs)

    def configure(self, jobs):
        (self.folder / "playmimic.toml").write_text(f"game = {QUARRY}\nworkers = 1\n{jobs}")

    def test(self, label, *options, status=0, **build):
        """Gives its report."""
        (self.folder / "build.json").write_text(json.dumps(build))
        call = "suite", "--build", label, "--out", "history", *options
        self.printed = run(*call, cwd=self.folder, status=status)
        self.latest = self.folder / Path(self.printed.splitlines()[-1].partition(": ")[2]).parent
        failures = ElementTree.parse(self.latest / "junit.xml").findall(".//failure")
        assert bool(failures) == (status == 1)
        return json.loads((self.latest / "report.json").read_text())


def stories(report):
    return [
        (one["kind"], one["status"], one["first"]["build"], one["last"]["build"])
        for one in report["findings"]
        if one["blame"] == "game"
    ]
