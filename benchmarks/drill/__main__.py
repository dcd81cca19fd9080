"""The fault drill: `python -m benchmarks.drill`.

Decisions stream through its own Postgres, Redis and two Celery workers to every channel, while it kills the
workers, flushes Redis, crashes Postgres, fills the disk, takes the mail server and the mailing service down,
and restores a backup. Nothing may be lost or doubled.
"""

import argparse
import os

from benchmarks.drill.small_disk import small_disk
from benchmarks.site import private_site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3, help="each has every fault but the restore")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    os.environ.update(REASONBOOK_PRIVATE_WEBHOOKS="true", REASONBOOK_ALERTS="false")
    os.environ.setdefault("REASONBOOK_PDF_ENGINE", "typst")
    with small_disk() as disk, private_site(postgres_in=disk.folder if disk else None) as site:
        from benchmarks.drill.course import run

        wrong = run(site, disk, count=options.decisions, rounds=options.rounds, seed=options.seed)
    if wrong:
        raise SystemExit("\n".join(["The drill failed:", *wrong[:20]]))
    print("Nothing was lost or doubled.")


if __name__ == "__main__":
    main()
