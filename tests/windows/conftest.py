"""These tests need Windows, or `.ci/wine`. Some use the desktop: keep your hands off meanwhile."""

import sys

import pytest


class _SkippedModule(pytest.Module):
    def collect(self):
        pytest.skip("it needs Windows, or .ci/wine")


def pytest_pycollect_makemodule(module_path, parent):
    if sys.platform != "win32":  # Their imports would fail.
        return _SkippedModule.from_parent(parent, path=module_path)
    return None
