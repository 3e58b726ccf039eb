#!/usr/bin/env python3
"""Run the corpus's conformance.py on a folder of herd files, with herd7's wrong answers corrected.

usage: compare.py CONFORMANCE_PY FOLDER

The corrections for FOLDER = .../public/x86 are in public-x86.log, beside this script. They are
herd7's own output under the repaired models that docs/herd.md gives. A correction may only drop states.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def blocks(log: Path) -> dict[str, str]:
    """Each test's part of a log, by the test's name."""
    parts = re.split(r"(?m)^(?=Test )", log.read_text())
    return {block.split()[1]: block for block in parts if block.strip()}


def states(block: str) -> set[str]:
    return {line for line in block.splitlines() if line.endswith(";")}


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    conformance, folder = sys.argv[1], Path(sys.argv[2]).resolve()
    reference = blocks(folder / "expected.log")
    corrections = blocks(Path(__file__).with_name(f"{folder.parent.name}-{folder.name}.log"))
    for name, block in corrections.items():
        if not states(block) < states(reference.get(name, "")):
            sys.exit(f"{name}: the correction must be the reference with fewer states: remove or remake it")
    print(f"{folder.name}: {len(corrections)} of {len(reference)} answers are corrected", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / folder.name
        copy.mkdir()
        for test in folder.glob("*.litmus"):
            shutil.copyfile(test, copy / test.name)
        (copy / "expected.log").write_text("".join((reference | corrections).values()))
        return subprocess.run([sys.executable, conformance, "herd", copy], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
