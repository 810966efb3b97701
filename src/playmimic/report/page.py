"""The report as one HTML file."""

from html import escape

from playmimic.report.build import Report


def render_page(report: Report) -> str:
    return f"<!doctype html><meta charset=utf-8><pre>{escape(report.in_words())}</pre>"
