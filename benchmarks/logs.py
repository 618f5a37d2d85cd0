"""`semwum sessions` as a whole process: beside GoAccess on real lines, and on a shop's long URLs.

GoAccess does a different job: it writes a traffic report.
"""

import gzip
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import DATA, check, process_cost
from versions import Version, fastest

BLOG = DATA / "blogs" / "wordpress-2016.log.gz"
SHOP_LINES = 866_000
semwum = Version()


def ten_years_of_blog(path):
    """The real blog's log ten times over, each copy in a leap year of its own."""
    with path.open("wb") as file:
        for year in range(2016, 2056, 4):
            with gzip.open(BLOG) as lines:
                file.writelines(line.replace(b"/2016:", b"/%d:" % year) for line in lines)
    return path


def synthetic(kind, folder):
    """Written by another process, since a child's peak memory counts its parent's."""
    generator, path = Path(__file__).with_name(f"synthetic_{kind}.py"), folder / f"{kind}.log"
    subprocess.run([sys.executable, generator, str(SHOP_LINES), path], check=True)
    return path


def beside_goaccess(folder):
    print("`sessions` on 2,068,600 lines: a real blog's, ten times over")
    if not (BLOG.exists() and shutil.which("goaccess")):
        print("  skipped: it needs goaccess, and the real data beside this checkout")
        return
    log = ten_years_of_blog(folder / "blog.log")
    (ours,) = fastest(lambda: semwum("sessions", log), repeats=3)
    options = ["--log-format=COMBINED", "--no-progress", "-o", folder / "report.json"]
    seconds, megabytes = process_cost("goaccess", log, *options)
    print(f"  semwum: {ours}\n  GoAccess: {seconds:.1f} s, {megabytes:,.0f} MB")
    check("speed over GoAccess's", seconds / ours.seconds, at_least=12)


def long_urls(folder):
    print(f"`sessions` on {SHOP_LINES:,} synthetic lines, and a shop's with 463,000 long URLs")
    log, shop = synthetic("log", folder), synthetic("shop", folder)
    ordinary, long = fastest(lambda: semwum("sessions", log), lambda: semwum("sessions", shop))
    print(f"  ordinary: {ordinary}\n  the shop: {long}")
    check("time over that of ordinary lines", long.seconds / ordinary.seconds, at_most=3)


if __name__ == "__main__":
    for row in (beside_goaccess, long_urls):
        with tempfile.TemporaryDirectory() as scratch:
            row(Path(scratch))
