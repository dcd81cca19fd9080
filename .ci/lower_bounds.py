"""Prints the oldest version that pyproject.toml allows of each package, and fails if one has no bound."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
extras = [entry for name in sys.argv[1:] for entry in project["optional-dependencies"][name]]
for requirement in project["dependencies"] + extras:
    if ">=" not in requirement:
        sys.exit(f"Give {requirement} a lower bound in pyproject.toml.")
    print(requirement.replace(">=", "=="))
