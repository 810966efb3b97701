"""Making a folder a playtest's own: a new one, one to carry on in, or one to play anew."""

from contextlib import suppress
from pathlib import Path

from playmimic.core.constants import PERSON
from playmimic.core.errors import InputError
from playmimic.core.files import make_folder
from playmimic.core.progress import remark
from playmimic.core.words import count
from playmimic.findings.analysis import earlier_run_of, load_matches
from playmimic.playtest.same_build import Build, are_of_one_build
from playmimic.recordings.run import (
    BUILD_FILE,
    CLIPS_FOLDER,
    EXPLORATION_FILE,
    JSON_FILE,
    JUNIT_FILE,
    LEVEL_FILE,
    LOGS_FOLDER,
    MATCHES_FOLDER,
    PAGE_FILE,
    PLAN_FILE,
    PREVIOUS_FOLDER,
    SUMMARY_FILE,
    TRIAGE_FILE,
    RunPlan,
    read_plan,
)
from playmimic.recordings.schema import SEALED, UNSEALED
from playmimic.report.write import has_foreign_summary
from playmimic.runner.monitors.match import Monitoring

_FILES = JSON_FILE, PAGE_FILE, JUNIT_FILE, TRIAGE_FILE, LEVEL_FILE, BUILD_FILE, EXPLORATION_FILE
RUN_CONTENTS = MATCHES_FOLDER, CLIPS_FOLDER, PLAN_FILE, *_FILES
_KEPT_UNLESS_GIVEN = "reference", "against", "against_batch", "accepted", "keeps_pictures"
_MUST_MATCH = {
    "game": "another game",
    "options": "other --set options",
    "seed": "another --seed",
    "max_steps": "another --max-steps",
}


def take_over(
    run: Path, plan: RunPlan, build: Build, monitoring: Monitoring, overwrite: bool
) -> RunPlan:
    """Make the folder this playtest's, and return the plan with the batch that it continues."""
    if not _is_a_run(run):
        _refuse_if_in_use(run)
    elif overwrite:
        _refuse_to_remove(plan, run)
        discard(run)
    else:
        earlier = read_plan(run)
        held = "an exploration" if earlier.budget else "a playtest"
        remedy = "Give another --out, or add --overwrite to replace it."
        if bool(earlier.budget) != bool(plan.budget):
            raise InputError(f"{run} holds {held}. {remedy}")
        if difference := _difference(earlier, plan):
            raise InputError(f"{run} holds {held} with {difference}. {remedy}")
        _refuse_other_baseline(earlier, plan)
        kept = {name: getattr(plan, name) or getattr(earlier, name) for name in _KEPT_UNLESS_GIVEN}
        plan = plan.model_copy(update=kept)
        if plan.against and not earlier_run_of(plan):
            raise InputError(
                f"{run} was held against {plan.against}, which is no longer there. Name an earlier "
                "run with --against, or add --overwrite to play without one."
            )
        if _carries_on(run, earlier, plan, build, monitoring):
            same = {"batch": earlier.batch, "build": plan.build or earlier.build}
            (plan := plan.model_copy(update=same)).save(run)
            return plan
    build.forget()
    plan.save(run)
    return plan


def _carries_on(
    run: Path, earlier: RunPlan, plan: RunPlan, build: Build, monitoring: Monitoring
) -> bool:
    """Where it does not, the old matches are cleared out of the way."""
    done = [match for match in load_matches(run, earlier) if match.outcome.was_played_out]
    if not done:
        discard(run)
        return False
    is_complete = earlier.is_finished and len(done) >= plan.matches
    if plan.budget and earlier.budget and plan.budget.is_more_than(earlier.budget):
        is_complete = False
    change = "there are other --rules" if plan.rules != earlier.rules else build.change_in_files()
    if not (is_complete or change or (change := build.change_in_play(done, monitoring))):
        kept = "search" if plan.budget else count(len(done), "match")
        remark(f"Keeping the {kept} in {run}, since the build is the same.")
        return True
    why = f"The matches in {run} are not kept: {change}." if change else f"{run} was finished."
    if plan.player == PERSON:
        raise InputError(f"{why} Give another --out, or add --overwrite to replace them.")
    previous = run / PREVIOUS_FOLDER
    if previous.exists() and not change:  # That is of another build, and so worth more.
        _refuse_to_remove(plan, run)
        discard(run)
        remark(f"{why} Playing it anew.")
    else:
        _refuse_to_remove(plan, run, previous)
        _move(run, earlier, previous)
        remark(f"{why} Playing anew. The old run is now {previous}.")
    return False


def _is_a_run(folder: Path) -> bool:
    """Another program's run.json must not make its neighbours ours to remove."""
    with suppress(InputError):
        return bool(read_plan(folder))
    return (folder / PLAN_FILE).exists() and any((folder / MATCHES_FOLDER).glob(f"*{SEALED}"))


def _refuse_if_in_use(folder: Path) -> None:
    if any(folder.glob(f"*{SEALED}")) or any(folder.glob(f"*{UNSEALED}")):
        raise InputError(f"{folder} is a folder of recordings. Give the playtest another --out.")
    if in_the_way := next(filter(Path.exists, (folder / name for name in RUN_CONTENTS)), None):
        raise InputError(f"{in_the_way} is not part of a playtest. Give another --out.")


def _refuse_to_remove(plan: RunPlan, *runs: Path) -> None:
    for run in map(Path.resolve, runs):
        if plan.reference == run / MATCHES_FOLDER or plan.against == run:
            raise InputError(f"This would replace {run}, which it is to be compared with.")


def _refuse_other_baseline(earlier: RunPlan, plan: RunPlan) -> None:
    """Adding matches to both runs may have played the earlier one anew, in the new build."""
    is_replaced = plan.against == earlier.against and plan.against_batch != earlier.against_batch
    if plan.against and is_replaced and plan.matches > earlier.matches:
        old = earlier_run_of(earlier)
        if old and not are_of_one_build(old, plan.against):
            raise InputError(
                f"{plan.against} has been played anew, in another build. The run that this one was "
                f"held against is now {old}. Name that with --against, or add --overwrite."
            )


def _difference(earlier: RunPlan, plan: RunPlan) -> str | None:
    if plan.matches < earlier.matches:
        return f"{earlier.matches} matches"
    if not plan.has_player_of(earlier):
        return "another bot" if plan.player_digest else "another player"
    if plan.script_digest != earlier.script_digest:
        return "an earlier version of the player's file"
    if plan.build and earlier.build and plan.build != earlier.build:
        return f'the build "{earlier.build}"'
    then, now = earlier.model_dump(mode="json"), plan.model_dump(mode="json")
    return next((words for name, words in _MUST_MATCH.items() if then[name] != now[name]), None)


def _own_files(run: Path) -> list[Path]:
    """With its plan damaged, no match is known to be the run's."""
    names = _FILES if has_foreign_summary(run) else (*_FILES, SUMMARY_FILE)
    files = [run / name for name in names if (run / name).exists()]
    with suppress(InputError):
        batch = read_plan(run).batch
        files += (run / CLIPS_FOLDER).glob(f"{batch}-*/*.jpg")
        files += (run / LOGS_FOLDER).glob(f"{batch}-*.log")
        files += run.glob(f"level-{'[0-9a-f]' * 8}.png")
        for ending in SEALED, f"{UNSEALED}*":
            files += (run / MATCHES_FOLDER).glob(f"{batch}-{'[0-9]' * 6}{ending}")
    return files


def discard(run: Path, but: str = PLAN_FILE) -> None:
    """Remove what the playtest wrote. Its plan always stays."""
    for path in (path for path in _own_files(run) if path.name != but):
        path.unlink()
        _prune(path)


def _move(run: Path, plan: RunPlan, previous: Path) -> None:
    if not _is_a_run(previous):
        _refuse_if_in_use(previous)
    elif read_plan(previous).batch != plan.batch:  # Else a kill cut this move short.
        discard(previous)
    make_folder(previous)
    plan.save(previous)
    for path in _own_files(run):
        make_folder((moved := previous / path.relative_to(run)).parent)
        path.replace(moved)
        _prune(path)


def _prune(file: Path) -> None:
    if file.suffix in (".jpg", ".log"):
        with suppress(OSError):
            file.parent.rmdir()
