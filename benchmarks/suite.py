"""Runs sections of the benchmarks. A full run rewrites their tables in docs/benchmarks.md."""

import argparse
import re
from pathlib import Path

from sections import SECTIONS

from tprd_cli.io.files import write_text

PAGE = Path(__file__).resolve().parents[1] / "docs" / "benchmarks.md"


def publish(name, text, page=PAGE):
    between = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    write_text(page, between.sub(lambda _: text, page.read_text(encoding="utf-8"), count=1))


def main():
    sections = {section.__name__: section for section in SECTIONS}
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
