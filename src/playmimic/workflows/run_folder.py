"""Making a folder a playtest's own: a new one, one to carry on in, or one to overwrite."""

from contextlib import suppress
from pathlib import Path

from playmimic.core.errors import InputError
from playmimic.recordings.inquiry import INQUIRY_FILE
from playmimic.recordings.run import (
    CLIPS_FOLDER,
    JSON_FILE,
    JUNIT_FILE,
    LEVEL_FILE,
    MATCHES_FOLDER,
    PAGE_FILE,
    PLAN_FILE,
    RunPlan,
    read_plan,
)
from playmimic.recordings.schema import SEALED, UNSEALED

_FILES = JSON_FILE, PAGE_FILE, JUNIT_FILE, INQUIRY_FILE, LEVEL_FILE
RUN_CONTENTS = MATCHES_FOLDER, CLIPS_FOLDER, PLAN_FILE, *_FILES
_KEPT_UNLESS_GIVEN = "reference", "against", "against_batch", "accepted", "build", "keeps_pictures"
_MUST_MATCH = {
    "game": "another game",
    "options": "other --set options",
    "code_digest": "an earlier version of the game's or the player's file",
    "seed": "another --seed",
    "max_steps": "another --max-steps",
}


def take_over(run: Path, plan: RunPlan, overwrite: bool) -> RunPlan:
    """Make the folder this playtest's, and return the plan with the batch that it continues."""
    if not _is_a_run(run):
        ours = (run / name for name in RUN_CONTENTS)
        if in_the_way := next((path for path in ours if path.exists()), None):
            raise InputError(f"{in_the_way} is not part of a playtest. Give another --out.")
    elif overwrite:
        _clear(run, plan.reference)
    else:
        earlier = read_plan(run)
        if difference := _difference(earlier, plan):
            raise InputError(
                f"{run} holds a playtest with {difference}. "
                "Give another --out, or add --overwrite to replace it."
            )
        kept = {name: getattr(plan, name) or getattr(earlier, name) for name in _KEPT_UNLESS_GIVEN}
        plan = plan.model_copy(update=kept | {"batch": earlier.batch})
    plan.save(run)
    return plan


def _is_a_run(folder: Path) -> bool:
    """Another program's run.json must not make its neighbours ours to remove."""
    with suppress(InputError):
        return bool(read_plan(folder))
    return (folder / PLAN_FILE).exists() and any((folder / MATCHES_FOLDER).glob(f"*{SEALED}"))


def _difference(earlier: RunPlan, plan: RunPlan) -> str | None:
    if plan.matches < earlier.matches:
        return f"{earlier.matches} matches"
    if not plan.has_player_of(earlier):
        return "another bot" if plan.player_digest else "another player"
    if plan.build and earlier.build and plan.build != earlier.build:
        return f'the build "{earlier.build}"'
    differing = (name for name in _MUST_MATCH if getattr(earlier, name) != getattr(plan, name))
    return _MUST_MATCH.get(next(differing, ""))


def _clear(run: Path, reference: Path | None) -> None:
    folder = run / MATCHES_FOLDER
    if reference == folder.resolve():
        raise InputError(f"--overwrite would remove the --reference in {folder}.")
    played = (*folder.glob(f"*{SEALED}"), *folder.glob(f"*{UNSEALED}*"))
    for path in (*(run / name for name in _FILES), *played):
        path.unlink(missing_ok=True)
    for clip in (run / CLIPS_FOLDER / match.stem for match in played):
        for picture in clip.glob("*.jpg"):
            picture.unlink()
        with suppress(OSError):
            clip.rmdir()
