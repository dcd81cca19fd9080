"""Times each feature beside its baseline, and prints the ratios: python -m benchmarks [PART ...]"""

import argparse
import runpy
import subprocess
import sys
from pkgutil import resolve_name

from benchmarks.costs import ROOT
from benchmarks.site import private_site

# Each of these gets a new Postgres and mail server. All but `million` and `restore` get the demo's bank too.
ON_A_SITE = {
    "job": "whole_job:against_plain_script",
    "workers": "whole_job:two_workers",
    "intake": "intake:against_bulk_create",
    "growth": "growth:ten_times_the_rows",
    "million": "million:against_ten_thousand",
    "urgent": "urgent:behind_each_load",
    "restore": "restore:against_backup",
    "wide": "wide_file:against_ingest",
}
ALONE = {"post": "single_post", "start-up": "start_up", "attribution": "attribution"}


def run_part(part: str) -> None:
    if part in ALONE:
        runpy.run_module(f"benchmarks.{ALONE[part]}", run_name="__main__", alter_sys=True)
        return
    with private_site(with_redis=False) as site:
        from benchmarks.workload import Workload

        bank = [] if part in ("million", "restore") else [Workload()]
        resolve_name(f"benchmarks.{ON_A_SITE[part]}")(site, *bank)


def main() -> None:
    every = [*ON_A_SITE, *ALONE]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(every)}; all by default")
    parts = parser.parse_args().parts or every
    if unknown := set(parts) - set(every):
        parser.error(f"there is no part named {', '.join(sorted(unknown))}")
    if len(parts) == 1:
        run_part(parts[0])
        return
    for part in parts:  # Django can be set up only once in a process
        subprocess.run([sys.executable, "-m", "benchmarks", part], cwd=ROOT, check=True)


if __name__ == "__main__":
    main()
