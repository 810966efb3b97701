"""Writing a run's report."""

from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.core.files import write_text
from playmimic.core.privacy import without_home
from playmimic.recordings.run import JSON_FILE, JUNIT_FILE, PAGE_FILE
from playmimic.report.build import Report, build_report
from playmimic.report.junit import junit_xml
from playmimic.report.page import render_page
from playmimic.report.study import Study, read_study


def write_report(run: Path, against: Path | None = None, accepted: Path | None = None) -> Report:
    """Needs the run's folder and what it is compared with, but not the game."""
    return publish_report(read_study(run, against, accepted))


def publish_report(study: Study) -> Report:
    report = build_report(study)
    texts = {
        JSON_FILE: without_home(report.data.model_dump_json(indent=2)) + "\n",
        JUNIT_FILE: without_home(junit_xml(report)),
        PAGE_FILE: render_page(report),
    }
    try:
        for name, text in texts.items():
            write_text(study.run / name, text)
    except OSError as error:
        raise InputError(f"Cannot write the report in {study.run}: {error.strerror}.") from error
    return report
