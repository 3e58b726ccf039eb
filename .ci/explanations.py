#!/usr/bin/env python3
"""Check that the short explanation of each broken program names its bug.

usage: explanations.py DIR [TARGET...]

DIR is the reference corpus's folder of programs. A form passes on a target if the explanation names a line
that its BUG changes, or one of the accesses in UNORDERED. The place where the program fails does not count.
Runs $LITMUS, or target/release/litmus.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

TARGETS = ("c11", "x86_64", "aarch64", "aarch64-lse", "riscv64")

# The lines of the accesses that BUG fails to order, where those are not the lines that it changes. They are
# model-labelled, from the programs' sources.
UNORDERED = {
    ("chase_lev.c", 1): [48, 52],
    ("chase_lev.c", 2): [37, 41],
    ("ck_mcs_counter.c", 1): [34],
    ("ck_ring_spsc.c", 1): [43, 57],
    ("ck_ring_spsc.c", 2): [59],
    ("double_checked.c", 2): [38],
    ("hazard_pointer.c", 1): [39, 43],
    ("hazard_pointer.c", 2): [36, 39],
    ("lock_order.c", 1): [31, 32],
    ("mcs_lock.c", 1): [64],
    ("mpmc_ring.c", 2): [61],
    ("refcount.c", 2): [36, 43],
    ("rw_spinlock.c", 2): [59],
    ("seqlock.c", 1): [28, 32, 33],
    ("seqlock.c", 2): [44, 45, 49],
    ("shared_ptr_config.cpp", 1): [32],
    ("tls_once_sem.c", 1): [40, 49, 56],
}


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def statement(lines: list[str], at: int) -> range:
    """The statement that a line is part of, with the body that it governs."""
    start = at
    while lines[start - 1].rstrip().endswith((",", "(", "||", "&&", "=")):
        start -= 1
    end = start + 1
    while end < len(lines) and lines[end].strip() and indent(lines[end]) > indent(lines[start]):
        end += 1
    return range(start, end)


def changed(lines: list[str], bug: int) -> set[int]:
    """The numbers of the lines that depend on this value of BUG, and of those that use a macro that does."""
    found: set[int] = set()
    for at, line in enumerate(lines):
        if re.match(rf"#if .*BUG [=!]= {bug}\b", line):
            end = next(it for it in range(at, len(lines)) if lines[it].startswith("#endif"))
            found.update(range(at, end))
        elif re.search(rf"BUG [=!]= {bug}\b", line):
            found.update(statement(lines, at))
    macros = {match[1] for at in found if (match := re.match(r"#define (\w+)", lines[at]))}
    for at, line in enumerate(lines):
        if macros & set(re.findall(r"\w+", line)):
            found.update(statement(lines, at))
    return {at + 1 for at in found}


def named(short: str, name: str) -> set[int]:
    """The lines that an explanation names, but for those of its endings, their calls and its legend."""
    aside = re.compile(r"^ +[^\d ].* \| |: in | allocated by |^printed: ")
    text = "\n".join(line for line in short.splitlines() if not aside.search(line))
    return {int(number) for number in re.findall(rf"{re.escape(name)}:(\d+)", text)}


def explanation(path: Path, form: dict[str, str], target: str) -> str:
    engine, arch = ("c11", "x86_64") if target == "c11" else ("compiled", target)
    flags = " ".join(["-O2", form["cflags"], form.get(f"{arch}_cflags", "")]).strip()
    command = [os.environ.get("LITMUS", "target/release/litmus"), "run", str(path), f"--cflags={flags}"]
    command += ["--arch", arch, "--engine", engine, "--cc", "clang-19", "--timeout", "120", "-f", "json"]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    results = json.loads(output)["results"] if output.strip() else []
    failures = [it for result in results for ran in result["engines"] for it in ran.get("failures", [])]
    if not failures:
        return ""
    # The headline of a race is its two accesses.
    race = failures[0]["message"] + "\n" if failures[0]["kind"] == "race" else ""
    return race + failures[0]["explanation"]["short"]


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    folder, targets = Path(sys.argv[1]), sys.argv[2:] or TARGETS
    checked = wrong = 0
    for name, forms in json.loads((folder / "expected.json").read_text()).items():
        lines = (folder / name).read_text().splitlines()
        for form, target in ((form, it) for form in forms for it in targets if form.get(it) == "broken"):
            bug = int(re.findall(r"-DBUG=(\d+)", form["cflags"])[0])
            wanted = changed(lines, bug) | set(UNORDERED.get((name, bug), []))
            short = explanation(folder / name, form, target)
            checked += 1
            if not wanted & named(short, name):
                wrong += 1
                print(f"{name} {form['cflags']} ({target}) names none of {sorted(wanted)}:\n{short}\n")
    print(f"{folder.name}: {checked - wrong}/{checked} explanations name the bug")
    return 1 if wrong or not checked else 0


if __name__ == "__main__":
    sys.exit(main())
