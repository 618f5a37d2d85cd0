"""Every command and its Python form on small and large inputs, then growth, then the peers.

    python benchmarks/everything.py [commands] [growth] [peers]

With no argument it runs all three. The inputs of the first two are synthetic.
"""

import contextlib
import logging
import subprocess
import sys
import tempfile
from pathlib import Path

from common import SEMWUM, process_cost, real_data, timed

HERE = Path(__file__).resolve().parent
LARGE_LINES = 1_000_000
PAGES = {  # two pages of each site, then a page and a query of its clicks
    "small": ("/courses/", "/courses/cs101/", "/courses/cs101/", "tuition"),
    "large": ("/section-1/topic-2/", "/section-1/topic-3/", "/p1", "q1"),
}
IMPORTS = """
from semwum import load, mine, update
from semwum.clicks import ClickIndex, cluster, induce
from semwum.evaluate import compare
from semwum.hierarchy import build_hierarchy
from semwum.model.graph import export, query_graph
from semwum.profiles.matrices import profile_matrix
from semwum.sessions.reading import read_sessions
from semwum.similarity import compare_pages
from semwum.web.report import write_report
from semwum.web.widget import write_widget
"""
JOBS = [  # a command, and the same in Python
    ("--help", None),
    ("demo", None),
    ("sessions access.log", "read_sessions('access.log')"),
    ("build-hierarchy access.log", "build_hierarchy('access.log')"),
    (
        "similarity {0} {1} --log access.log",
        "compare_pages(build_hierarchy('access.log'), 'url', '{0}', '{1}')",
    ),
    ("mine access.log -o m.semwum", "mine('access.log').save('m.semwum')"),
    ("profiles m.semwum", "load('m.semwum').profiles"),
    ("recommend m.semwum {0} {1}", "load('m.semwum').recommend(['{0}', '{1}'])"),
    ("evaluate access.log", "compare('access.log')"),
    (
        "matrix m.semwum profiles -o p.npz",
        "m = load('m.semwum'); profile_matrix(m.sessions, m.audiences).write('p.npz')",
    ),
    ("export m.semwum -o m.ttl", "export(load('m.semwum'), 'm.ttl')"),
    ("sparql m.semwum profiles", "query_graph(load('m.semwum')).query('profiles').rows"),
    ("report m.semwum -o r.html", "write_report(load('m.semwum'), 'r.html')"),
    ("widget m.semwum -o widget", "write_widget(load('m.semwum'), 'widget')"),
    ("update m.semwum night.log", "update(load('m.semwum'), 'night.log')[0].save('m.semwum')"),
    ("clicks cluster clicks.csv --text pages.jsonl", "cluster('clicks.csv', 'pages.jsonl')"),
    ("clicks similar clicks.csv {2}", "ClickIndex('clicks.csv').similar('{2}')"),
    ("clicks search clicks.csv {3}", "ClickIndex('clicks.csv').search('{3}')"),
    ("induce --text pages.jsonl -o i.ttl", "induce(text='pages.jsonl').save('i.ttl')"),
]
MAKE = {
    "small": "import semwum_examples; semwum_examples.write_site('.')",
    "large": f"""
import synthetic_clicks, synthetic_log
synthetic_log.write_log('access.log', {LARGE_LINES})
clicks, text, _ = synthetic_clicks.planted(
    10_000, 30_000, 200_000, 30, click_purity=0.7, text_purity=0.4, words=60
)
clicks.write_csv('clicks.csv'), text.write_ndjson('pages.jsonl')
""",
}
HOLD_BACK_A_NIGHT = """
lines = open('access.log', 'rb').readlines()
open('access.log', 'wb').writelines(lines[: len(lines) * 9 // 10])
open('night.log', 'wb').writelines(lines[len(lines) * 9 // 10 :])
"""


def python(*arguments):
    """In a process of its own, since a child's peak memory starts from its parent's."""
    subprocess.run([sys.executable, *map(str, arguments)], check=True)


def commands():
    cells = {command: [] for command, _ in JOBS}
    for size, pages in PAGES.items():
        Path(size).mkdir()
        with contextlib.chdir(size):
            python("-c", f"import sys; sys.path.append({str(HERE)!r})\n{MAKE[size]}")
            python("-c", HOLD_BACK_A_NIGHT)
            for command, _ in JOBS:
                seconds, peak = process_cost(SEMWUM, *command.format(*pages).split())
                cells[command].append(f"{seconds:.2f} s, {peak:,.0f} MB")
    names = {}
    exec(IMPORTS, names)
    logging.disable(logging.WARNING)
    for size, pages in PAGES.items():
        with contextlib.chdir(size):
            for command, code in JOBS:
                call = (code or "").format(*pages)
                _, seconds = timed(lambda call=call: exec(call, names))
                cells[command].append(f"{seconds:.2f} s" if code else "")
    print("| Command | Small | Large | Small, Python | Large, Python |\n|---|---|---|---|---|")
    for command, row in cells.items():
        name = " ".join(command.split()[: 1 + command.startswith("clicks")])
        print(f"| `{name}` | {' | '.join(row)} |")


def growth():
    times = []
    for lines in (LARGE_LINES, 10 * LARGE_LINES):
        python(HERE / "synthetic_log.py", lines, "growth.log")
        seconds, peak = process_cost(SEMWUM, "mine", "growth.log", "-o", "growth.semwum")
        answer, _ = process_cost(SEMWUM, "recommend", "growth.semwum", PAGES["large"][0])
        size = Path("growth.semwum").stat().st_size / 1e6
        print(
            f"mine, {lines:,} lines: {seconds:.1f} s, {peak:,.0f} MB; "
            f"model {size:.0f} MB; recommend {answer:.2f} s"
        )
        times.append(seconds)
    print(f"ten times the input takes {times[1] / times[0]:.1f} times as long")


def peers():
    for script, *parts in (["logs.py"], ["semantic.py"], ["clicks.py", "simrank"]):
        python(HERE / script, *parts)
    log = real_data("nasa/access.log.gz")
    seconds, peak = process_cost(SEMWUM, "mine", log, "-o", "nasa.semwum")
    print(f"mine, NASA: {seconds:.1f} s, {peak:,.0f} MB")
    python(HERE / "quality.py")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for part in (growth, commands, peers):  # the first needs this process to be small still
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
