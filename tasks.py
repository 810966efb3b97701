"""Set playmimic up in .venv, then run its demo or its tests. Needs only Python 3.11 or later.

python tasks.py run     find a planted crash, into out/castle; then `playmimic demo`, into out/demo
python tasks.py test    run the tests; further arguments go to pytest
python tasks.py lint    run ruff, mypy and import-linter
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
FOUND_A_FAULT = 1


def call(program: str, *arguments: str, expect: int = 0) -> None:
    print("$", program, *arguments, file=sys.stderr, flush=True)
    if (status := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT)) not in (0, expect):
        sys.exit(status)


def pip(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = [PROGRAMS / "python", "-m", "pip", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def install_pytorch_for_the_cpu() -> None:
    """The usual build for Linux brings gigabytes of CUDA, which only an NVIDIA card can use."""
    if sys.platform != "linux" or shutil.which("nvidia-smi") or not pip("show", "torch").returncode:
        return
    if newest := re.search(r"[\d.]+\+cpu", pip("index", "versions", "torch").stdout):
        call("python", "-m", "pip", "install", f"torch=={newest[0]}")
        return
    # uv knows PyTorch's own index. A torchvision from elsewhere would not fit that torch.
    call("python", "-m", "pip", "install", "uv")
    wanted = "--torch-backend=cpu", "--python", str(VENV), "torch", "torchvision"
    if subprocess.call([PROGRAMS / "uv", "pip", "install", *wanted]):
        print("No CPU build of PyTorch can be had, so the usual one is taken.", file=sys.stderr)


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
    install("samples")
    castle = "examples/castle.py:Castle", "--set", "crash=[66,1]", "--minutes", "0.3"
    call(
        "playmimic", "explore", *castle, "--overwrite", "--out", "out/castle", expect=FOUND_A_FAULT
    )
    install_pytorch_for_the_cpu()
    install("train-small")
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
