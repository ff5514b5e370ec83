"""Claims and their verdicts, for results/README.md and for the terminal."""

import textwrap
from collections.abc import Collection, Sequence

from tprd_cli.replication.section import Section
from tprd_cli.replication.study import Claim
from tprd_cli.report.formats import ResultTable, escape_markdown

HEADING = "<!-- Written by `tprd tables`. -->"


def readme(chapters: Sequence[str]) -> str:
    opening = (
        f"{HEADING}\n# Results\n\n`tprd tables` writes this folder and `tprd verify` checks it. "
        "Every fit, with its seed, is in [records/](records/).\n"
    )
    return "\n".join([opening, *chapters])


def chapter(
    section: Section, claims: Sequence[Claim], kept: Sequence[str], versions: Collection[str]
) -> str:
    """`kept` names the data sets whose committed records stand in for a run."""
    rows = [[claim.statement, claim.verdict, claim.evidence] for claim in claims]
    reasons = [
        f"- *{escape_markdown(claim.statement)}* {escape_markdown(claim.reason)}"
        for claim in claims
        if claim.reason
    ]
    paragraphs = [
        f"## {section.title}",
        section.introduction,
        f"**Not re-run**, and shown from the committed records: {', '.join(kept)}." if kept else "",
        ResultTable(["Claim", "Verdict", "Evidence"], rows).markdown(),
        "\n".join(["Why these do not hold:", "", *reasons]) if reasons else "",
        section.body,
        f"Run with {'; '.join(sorted(versions))}.",
    ]
    return "\n\n".join(paragraph.strip() for paragraph in paragraphs if paragraph) + "\n"


def summary(section: Section, claims: Sequence[Claim], kept: Sequence[str]) -> str:
    line = f"{section.title}: {sum(claim.holds for claim in claims)} of {len(claims)} claims hold."
    if changed := sum(not claim.as_expected for claim in claims):
        line += f" Changed verdicts: {changed}."
    return f"{line} Not re-run: {', '.join(kept)}." if kept else line


def checklist(title: str, claims: Sequence[Claim]) -> str:
    lines = [title]
    for claim in claims:
        lines += textwrap.wrap(
            f"[{claim.verdict}] {claim.statement}", 100, initial_indent="  ", subsequent_indent="  "
        )
        for detail in (claim.evidence, claim.reason and f"Known. {claim.reason}"):
            lines += textwrap.wrap(detail, 100, initial_indent=" " * 6, subsequent_indent=" " * 6)
    return "\n".join(lines) + "\n"
