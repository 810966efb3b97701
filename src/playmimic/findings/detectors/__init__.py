"""The kinds of finding, in the order in which they are looked for."""

from pkgutil import resolve_name

from playmimic.findings.detector import Detector

_LISTED = [
    "failures:Crash",
    "failures:Hang",
    "stuck:Stuck",
    "out_of_bounds:OutOfBounds",
    "unreached:Unreached",
    "error:Error",
    "slow:Slow",
    "leak:Leak",
    "picture:Picture",
    "dead_control:DeadControl",
    "rule:Rule",
    "trap:Trap",
    "shortcut:Shortcut",
    "unwinnable:Unwinnable",
]

_CLASSES = [resolve_name(f"{__name__}.{name}") for name in _LISTED]
DETECTORS: dict[str, Detector] = {detector.kind: detector() for detector in _CLASSES}
