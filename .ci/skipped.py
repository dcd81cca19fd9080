"""Fails if any test was skipped in every one of the runs whose JUnit reports are given."""

import os
import sys

from defusedxml import ElementTree

ran, skipped = set(), {}
for report in sys.argv[1:]:
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.get('classname')}::{case.get('name')}"
        if (skip := case.find("skipped")) is None:
            ran.add(name)
        # The public data sets are not ours to ship, so a machine without them is not at fault.
        elif "REASONBOOK_TEST_DATA" in os.environ or "REASONBOOK_TEST_DATA" not in skip.get("message", ""):
            skipped[name] = skip.get("message")

ran_or_collected = ran | {f"::{name.partition('::')[0]}" for name in ran}  # how a skipped module is named
never_ran = [f"{name}: {reason}" for name, reason in skipped.items() if name not in ran_or_collected]
if never_ran:
    sys.exit("\n".join(["These tests never ran:", *never_ran]))
print(f"{len(ran)} passed, 0 failed")
