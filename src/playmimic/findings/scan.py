"""Scanning a match where it was played, so that only the pictures around incidents are kept."""

from playmimic.findings.detector import STORED_SCANS, StoredIncident
from playmimic.findings.detectors import DETECTORS
from playmimic.findings.matches import trajectory_of
from playmimic.recordings.clips import clip_around, keep_pictures
from playmimic.recordings.match import Match


def scan_match(match: Match, *, drops_pictures: bool) -> None:
    """Straight after it, so that a long run does not fill the disk."""
    if not match.picture_checksums():
        return  # Nothing is lost by scanning later.
    trajectory, spec = trajectory_of(match), match.spec
    found = {kind: one.incidents_in([trajectory]) for kind, one in DETECTORS.items()}
    stored = {
        kind: [StoredIncident(i.step, i.until, i.place, i.signature, i.detail) for i in incidents]
        for kind, incidents in found.items()
        if DETECTORS[kind].reads_pictures
    }
    # Beside the other matches, an incident may turn out to begin a little sooner or later.
    margin = round(spec.nominal_rate)
    clips = (clip_around(one.step, spec) for incidents in found.values() for one in incidents)
    windows = [range(clip.start - margin, clip.stop + margin) for clip in clips]
    scans = STORED_SCANS.dump_json(stored).decode() if stored else None
    keep_pictures(match, windows if drops_pictures else [range(len(match) + 1)], scans)
