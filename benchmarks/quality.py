"""Every quality figure of the recommender, from `semwum evaluate` alone, beside its target.

    python benchmarks/quality.py [training] [diginetica] [wikispeedia] [similarity] [nasa] [small]

With no argument it runs all the parts. `training` is timed, so it runs first and alone. The other
commands run one to a core. Each command is printed above its figures.
"""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from common import DATA, SEMWUM, real_data, timed, verdict

from semwum.runtime.workers import CORES

NASA = "nasa/events.csv"
WIKISPEEDIA = "wikispeedia/events.csv --hierarchy wikispeedia/site.ttl"
WITH_SITE = f"{WIKISPEEDIA} --site wikispeedia/pages.jsonl.gz"
DIGINETICA = "diginetica/train.csv.gz --test diginetica/test.csv.gz --revisits"
WITH_CATEGORIES = f"{DIGINETICA} --hierarchy diginetica/categories.csv.gz"
# As in the literature, every item is a candidate, even one with fewer than three visitors.
ALL_ITEMS = f"{DIGINETICA} --public '/item/*'"

COMMON_TARGETS = "--min-support 3"
CONTENT_PEERS = "popular,same_section,more_like_this"
PEERS = f"{CONTENT_PEERS},markov,sequential_rules,ease,slist,knn,vstan"
KNOWN_PAGES = f"--protocol next,related {COMMON_TARGETS} --cases 4000 --method blend,{PEERS}"
NEW_PAGES = f"--protocol new-page {COMMON_TARGETS} --cases 0 --method blend,{CONTENT_PEERS}"
MEASURES = ("url", "sesm", "lin", "text")
SIMILARITIES = (
    f"--protocol next,related {COMMON_TARGETS} --cases 3000 --page-sim {','.join(MEASURES)} "
    "--method blend --option 'without=,similar.*' --against 'blend without=similar.*'"
)
FIGURES = {"ratio": "ratio", "mrhr": "MRR@20", "recall": "recall@20"}


def evaluate(arguments, **environment):
    """The results of one command, which is run in the folder of the data."""
    done = subprocess.run(
        [SEMWUM, "evaluate", *shlex.split(arguments), "--top", "20", "--json"],
        cwd=DATA,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    return json.loads(done.stdout)


def ratio(row):
    low, high = row["ratio_interval"]
    return f"{row['ratio']:.3f} ± {(high - low) / 2:.3f}"


def print_table(headers, rows):
    for row in (headers, ["---"] * len(headers), *rows):
        print(f"| {' | '.join(row)} |")


@dataclass
class AgainstPeers:
    """A command that sets `blend` beside peers, and the least figures for each protocol."""

    title: str
    arguments: str
    targets: dict = field(default_factory=dict)
    times_answers: bool = False  # whether the p90 is to be within VSTAN's

    def show(self, results):
        headers = ["Task", "Cases", "Best peer", "MRR@20: peer, blend", "Ratio"]
        headers += ["Recall@20: peer, blend", "p90 ms: VSTAN, blend", "Targets"]
        protocols = {row["protocol"]: {} for row in results}
        for row in results:
            protocols[row["protocol"]][row["method"]] = row
        print_table(headers, [self.cells(name, rows) for name, rows in protocols.items()])
        for name, rows in protocols.items():
            ranked = sorted(rows.values(), key=lambda row: -row["mrhr"])
            print(f"{name}:", ", ".join(f"{row['method']} {row['mrhr']:.3f}" for row in ranked))

    def cells(self, protocol, rows):
        blend, vstan = rows["blend"], rows.get("vstan")
        peer = rows.get(blend["peer"])
        checks = [
            f"{FIGURES[figure]} ≥ {least}: {verdict(blend[figure] >= least)}"
            for figure, least in self.targets.get(protocol, {}).items()
        ]
        if self.times_answers:
            share = blend["time_p90"] / vstan["time_p90"]
            checks.append(
                f"p90 {share:.2f}x VSTAN's, at most 1x (goal 0.5x): {verdict(share <= 1)}"
            )

        def pair(other, figure, scale=1, digits=3):
            values = (f"{row[figure] * scale:.{digits}f}" if row else "-" for row in (other, blend))
            return ", ".join(values)

        return [
            protocol,
            f"{blend['cases']:,}",
            blend["peer"] or "-",
            pair(peer, "mrhr"),
            ratio(blend) if peer else "-",
            pair(peer, "recall"),
            pair(vstan, "time_p90", 1000, 2),
            "; ".join(checks),
        ]


@dataclass
class Similarities:
    """A command that sets `blend` under each page similarity beside `blend` with none."""

    title: str
    arguments: str

    def show(self, results):
        rows = {}
        for row in results:
            measure = "none" if row["options"]["without"] else row["page_sim"]
            cell = f"{row['mrhr']:.3f}" + f" (x {ratio(row)})" * (measure != "none")
            rows.setdefault(row["protocol"], {})[measure] = cell
        columns = ["none", *MEASURES]
        print_table(
            ["MRR@20", *columns], [[name, *map(r.get, columns)] for name, r in rows.items()]
        )


def ratios(**least):
    return {protocol: {"ratio": value} for protocol, value in least.items()}


PARTS = {  # the longest first, so that no core waits at the end
    "diginetica": [
        AgainstPeers(
            "Diginetica, with its categories",
            f"{WITH_CATEGORIES} --method blend",
            {"next": {"recall": 0.58, "mrhr": 0.21}},
        ),
        AgainstPeers("Diginetica, without them", f"{ALL_ITEMS} --method blend,vstan,slist"),
    ],
    "wikispeedia": [
        AgainstPeers(
            "Wikispeedia, with its site",
            f"{WITH_SITE} {NEW_PAGES}",
            {"new-page": {"mrhr": 0.24, "ratio": 1.3}},
        ),
        AgainstPeers("Wikispeedia", f"{WIKISPEEDIA} {NEW_PAGES}", {"new-page": {"mrhr": 0.175}}),
        *(
            AgainstPeers(title, f"{data} {KNOWN_PAGES}", ratios(next=1.09, related=1.26), True)
            for title, data in [
                ("Wikispeedia", WIKISPEEDIA),
                ("Wikispeedia, with its site", WITH_SITE),
            ]
        ),
    ],
    "similarity": [
        Similarities(
            f"{title}, {share:.0%} of the sessions", f"{data} --latest {share} {SIMILARITIES}"
        )
        for share in (0.8, 0.05)
        for title, data in [("Wikispeedia, with its site", WITH_SITE), ("NASA", NASA)]
    ],
    "nasa": [
        AgainstPeers("NASA", f"{NASA} {KNOWN_PAGES}", ratios(next=1.05, related=1.06), True),
        AgainstPeers("NASA", f"{NASA} {NEW_PAGES}", {"new-page": {"ratio": 1.31}}),
    ],
    "small": [
        AgainstPeers(
            f"{title}, 1,500 sessions",
            f"{data} --latest 1500 {KNOWN_PAGES}",
            ratios(next=1.08, related=1.08),
        )
        for title, data in [("Wikispeedia", WIKISPEEDIA), ("NASA", NASA)]
    ],
}


def training():
    arguments = f"{WITH_CATEGORIES} --method blend --cases 1"
    _, seconds = timed(lambda: evaluate(arguments))
    print(f"\n## Diginetica: reading and training\n\nsemwum evaluate {arguments}\n")
    print(f"{seconds:.0f} s on {CORES} cores; under 60 s on two: {verdict(seconds < 60)}")


def run(jobs):
    """Print each job's figures. A job that fails does not stop the others."""
    failed = False
    with ThreadPoolExecutor(CORES) as pool:
        futures = [
            pool.submit(timed, lambda job=job: evaluate(job.arguments, OMP_NUM_THREADS="1"))
            for job in jobs
        ]
        for job, future in zip(jobs, futures, strict=True):
            print(f"\n## {job.title}\n\nsemwum evaluate {job.arguments} --top 20\n")
            if error := future.exception():
                print(f"FAILED: {error}")
                failed = True
            else:
                results, seconds = future.result()
                job.show(results)
                print(f"({seconds:.0f} s)")
    return failed


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    names = sys.argv[1:] or ["training", *PARTS]
    if unknown := set(names) - {"training", *PARTS}:
        sys.exit(f"There is no part {min(unknown)}. Choose training, {', '.join(PARTS)}.")
    for folder in ("nasa", "wikispeedia", "diginetica"):
        real_data(folder)
    if "training" in names:
        training()
    sys.exit(run([job for name in PARTS if name in names for job in PARTS[name]]))
