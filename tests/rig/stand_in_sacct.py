"""A sacct that lists made-up jobs, for recordings of the past, in which real Slurm ran none."""

import json
import os
import sys
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Optional, Sequence


class Job(NamedTuple):
    id: str
    hosts: str
    start: int  # seconds since the epoch
    end: Optional[int]  # none while it runs
    user: str = "alice"
    name: str = "train"


def install(folder: Path, jobs: Sequence[Job]) -> dict[str, str]:
    """Gives an environment in which `sacct` lists these jobs."""
    (folder / "jobs.json").write_text(json.dumps(jobs))
    program = folder / "sacct"
    program.write_text(f'#!/bin/sh\nexec {sys.executable} {__file__} {folder}/jobs.json "$@"\n')
    program.chmod(0o755)
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}


def is_wanted(job: Job, options: dict[str, str]) -> bool:
    if "jobs" in options:
        return options["jobs"] in (job.id, job.id.partition("_")[0], job.id.partition("+")[0])
    since, until = (
        datetime.fromisoformat(options[x]).timestamp() for x in ("starttime", "endtime")
    )
    return job.start <= until and (job.end is None or job.end >= since)


def main() -> None:
    options = dict(word[2:].partition("=")[::2] for word in sys.argv[2:])
    for job in (Job(*fields) for fields in json.loads(Path(sys.argv[1]).read_text())):
        if not is_wanted(job, options):
            continue
        values = {
            "JobID": job.id,
            "State": "COMPLETED" if job.end else "RUNNING",
            "Submit": job.start,
            "Start": job.start,
            "End": job.end or "Unknown",
            "Suspended": "00:00:00",
            "NodeList": job.hosts,
            "User": job.user,
            "JobName": job.name,
        }
        fields = (values[field] for field in options["format"].split(","))
        print(*fields, sep=options.get("delimiter", "|"))


if __name__ == "__main__":
    main()
