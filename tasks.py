"""Set playmimic up in .venv, then run its demo or its tests. Needs only Python 3.11 or later.

python tasks.py run     `playmimic demo`: record, train and playtest the arena, into out/demo
python tasks.py test    run the tests; further arguments go to pytest
python tasks.py lint    run ruff, mypy and import-linter
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")


def call(program: str, *arguments: str) -> None:
    print("$", program, *arguments, file=sys.stderr, flush=True)
    if status := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT):
        sys.exit(status)


def install(extra: str) -> None:
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    receipt = VENV / f"installed-{extra}-{digest}"
    if receipt.exists():
        return
    if not shutil.which("python", path=PROGRAMS):
        venv.create(VENV, with_pip=True)
    call("python", "-m", "pip", "install", "--editable", f".[{extra}]")
    # pip compiles no editable package, and where Python may not either, each start would.
    call("python", "-m", "compileall", "-q", "src")
    receipt.touch()


def run() -> None:
    install("train")
    call("playmimic", "demo", "--out", "out/demo")


def test(*arguments: str) -> None:
    install("dev")
    call("pytest", "--numprocesses", "auto", "--dist", "worksteal", *arguments)


def lint() -> None:
    install("dev")
    call("ruff", "check")
    call("ruff", "format", "--check")
    call("mypy")
    call("lint-imports")


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 (nothing has checked it yet)
        sys.exit("playmimic needs Python 3.11 or later.")
    task, *rest = sys.argv[1:] or [""]
    if task == "test":
        test(*rest)
    elif task in ("run", "lint") and not rest:
        {"run": run, "lint": lint}[task]()
    else:
        sys.exit(__doc__)
