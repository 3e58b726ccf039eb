#!/usr/bin/env python3
"""Record scipy's and ministat's answers, which src/base/stats/recorded.rs holds ours against.

usage: record.py > recorded.json     (needs scipy, and ministat on PATH)
"""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from scipy import stats

Case = dict[str, Any]

BOUNDS = [
    (0, 1),
    (0, 20),
    (2, 20),
    (19, 20),
    (20, 20),
    (500, 1000),
    (0, 10**6),
    (3, 10**9),
    (10**5, 10**9),
    (0, 10**12),
]
TABLES = [
    (2, 20, 0, 20),
    (0, 20, 0, 20),
    (4, 20, 0, 20),
    (5, 20, 0, 20),
    (20, 20, 0, 20),
    (2, 12, 0, 15),
    (1, 1, 0, 1),
    (10, 20, 10, 20),
    (7, 20, 13, 20),
    (3, 7, 30, 41),
    (19, 20, 20, 20),
    (12, 10**6, 3, 2 * 10**6),
    (400, 1000, 470, 1000),
]
RATES = [(2, 20, 0, 20), (4, 20, 0, 20), (10, 20, 2, 20), (20, 20, 0, 20), (2, 12, 0, 15), (15, 20, 5, 20)]


def bound(failed: int, trials: int) -> Case:
    upper = 1.0 if failed == trials else stats.beta.ppf(0.975, failed + 1, trials - failed)
    return {"failed": failed, "trials": trials, "upper": upper}


def fisher(a: int, m: int, b: int, n: int) -> float:
    return float(stats.fisher_exact([[a, m - a], [b, n - b]]).pvalue)


def power(rate_a: float, rate_b: float, runs: int) -> float:
    """The exact chance that Fisher's test gives p < 0.05 with this many runs of each side."""
    first, second = (stats.binom.pmf(range(runs + 1), runs, rate) for rate in (rate_a, rate_b))
    likely = ((a, b) for a in range(runs + 1) for b in range(runs + 1) if first[a] * second[b] > 1e-6)
    return float(sum(first[a] * second[b] for a, b in likely if fisher(a, runs, b, runs) < 0.05))


def settle(a: int, m: int, b: int, n: int) -> Case:
    runs = next(runs for runs in range(2, 1000) if power(a / m, b / n, runs) >= 0.8)
    return {"counts": [a, m, b, n], "fewest_runs": runs}


def ministat(a: list[float], b: list[float]) -> Case | None:
    """What ministat prints when it finds a difference."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in "ab"]
        for file, values in zip(files, (a, b), strict=True):
            file.write_text("".join(f"{value!r}\n" for value in values))
        text = subprocess.run(["ministat", "-A", *files], capture_output=True, text=True, check=True).stdout
    found = re.search(r"(\S+) \+/- (\S+)\s+(\S+)% \+/- (\S+)%\s+.*pooled s = (\S+)\)", text)
    names = ("difference", "margin", "percent", "percent_margin", "pooled_stddev")
    return dict(zip(names, map(float, found.groups()), strict=True)) if found else None


def pairs() -> Iterator[tuple[list[float], list[float]]]:
    yield [1, 2, 3, 4, 6], [5, 7, 8, 9, 10]
    yield [1, 2, 3], [4, 5, 6]
    yield [1, 4, 5], [2, 3, 6]
    yield [1, 2, 2, 3], [2, 3, 3, 4, 4]
    yield [5, 5, 5], [5, 5, 5, 5]
    yield [5, 5, 5], [7, 7, 7]
    yield [3], [1, 2, 4, 5]
    yield [1, 2], [3, 4]
    rng = np.random.default_rng(1)
    for m, n in [(3, 9), (4, 4), (8, 8), (8, 40), (9, 9), (15, 15), (20, 20), (30, 45)]:
        for shift, digits in [(0, 4), (8, 4), (30, 4), (8, -1)]:
            yield (
                rng.normal(100, 10, m).round(digits).tolist(),
                rng.normal(100 + shift, 10, n).round(digits).tolist(),
            )


def ratio_of_medians(a: Any, b: Any, axis: int) -> Any:
    return np.median(b, axis=axis) / np.median(a, axis=axis)


def comparison(a: list[float], b: list[float]) -> Case:
    interval = stats.ttest_ind(b, a).confidence_interval()
    case = {
        "a": a,
        "b": b,
        "median": np.median(b),
        "mad": stats.median_abs_deviation(b),
        "stddev": np.std(b, ddof=1),
        "mann_whitney": stats.mannwhitneyu(a, b).pvalue,
        "margin": np.nan_to_num((interval.high - interval.low) / 2),
    }
    if min(len(a), len(b)) >= 3:  # ministat takes no fewer
        case["ministat"] = {"found": ministat(a, b)}
    if min(len(a), len(b)) >= 15:
        result = stats.bootstrap((a, b), ratio_of_medians, method="percentile", n_resamples=100_000, rng=1)
        # Each end is itself random, so record the quantiles around it.
        case["bootstrap"] = np.quantile(result.bootstrap_distribution, [0.015, 0.035, 0.965, 0.985]).tolist()
    return case


def main() -> None:
    sections = {
        "bounds": [bound(*case) for case in BOUNDS],
        "fisher": [{"counts": case, "p": fisher(*case)} for case in TABLES],
        "settle": [settle(*case) for case in RATES],
        "samples": [comparison(a, b) for a, b in pairs()],
    }
    lines = (
        f'"{name}": [\n' + ",\n".join(map(json.dumps, cases)) + "\n]" for name, cases in sections.items()
    )
    print(f'{{"scipy": "{scipy.__version__}",\n' + ",\n".join(lines) + "}")


if __name__ == "__main__":
    main()
