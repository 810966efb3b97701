"""Writing a run's report."""

from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.core.files import write_text
from playmimic.report.build import Report, build_report
from playmimic.report.page import render_page

__all__ = ["JSON_FILE", "PAGE_FILE", "Report", "write_report"]

JSON_FILE = "report.json"
PAGE_FILE = "report.html"


def write_report(run: Path) -> Report:
    """Needs the run's folder and its reference, but not the game."""
    report = build_report(run)
    page = render_page(report)
    try:
        write_text(run / JSON_FILE, report.data.model_dump_json(indent=2) + "\n")
        write_text(run / PAGE_FILE, page)
    except OSError as error:
        raise InputError(f"Cannot write the report in {run}: {error.strerror}.") from error
    return report
