"""Where the project and its build are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PERFMGR_BUILD", ROOT / "build")).resolve()

# opensm and infiniband-diags are there, and Debian leaves it out of an ordinary user's path.
os.environ["PATH"] += ":/usr/sbin"
# Reports ask Slurm for the names of jobs. Tests must not reach this machine's, nor look for one.
os.environ["SLURM_CONF"] = os.devnull


def built(path: str, target: str) -> str:
    if not (BUILD / path).exists():
        raise SystemExit(f"{BUILD / path} is missing. Build it: ninja -C {BUILD} {target}")
    return str(BUILD / path)


def program(name: str) -> str:
    return built(f"bin/{name}", name)
