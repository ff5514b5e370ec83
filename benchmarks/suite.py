"""Runs sections of the benchmarks. A full run rewrites their tables in docs/."""

import argparse
import re
from pathlib import Path

from accuracy import accuracy, concrete, gaps
from campaigns import campaigns
from forecasts import forecasts
from large import against_gpboost, kin8nm, more_rows
from robust import robust_accuracy, robust_features
from sections import SECTIONS

from tprd_cli.files import write_text

DOCS = Path(__file__).resolve().parents[1] / "docs"


def publish(name, text):
    between = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    for page in DOCS.glob("*.md"):
        if between.search(old := page.read_text(encoding="utf-8")):
            write_text(page, between.sub(lambda _: text, old, count=1))


def main():
    sections = {
        section.__name__: section
        for section in [
            accuracy,
            concrete,
            forecasts,
            campaigns,
            gaps,
            *SECTIONS,
            more_rows,
            kin8nm,
            against_gpboost,
            robust_accuracy,
            robust_features,
        ]
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="smaller cases; only prints")
    parser.add_argument("names", nargs="*", metavar="SECTION", help=", ".join(sections))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(sections):
        parser.error(f"no section is called {unknown.pop()}")
    for name in arguments.names or sections:
        tables = sections[name](arguments.quick)
        text = "\n".join(part if isinstance(part, str) else part.markdown() for part in tables)
        print(f"## {name}\n\n{text}", flush=True)
        if not arguments.quick:
            publish(name, text)


if __name__ == "__main__":
    main()
