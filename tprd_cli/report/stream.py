"""What `tprd stream` prints."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

from tprd_cli.core.kernels import numbered
from tprd_cli.encoding.encoding import Encoding
from tprd_cli.report.formats import ResultTable
from tprd_cli.stream.learner import UNSCORED, Learner, Tally
from tprd_cli.stream.poster_run import PosterRun
from tprd_cli.wording import counted, listed, quoted

Record = dict[str, Any]


def stream_record(encoding: Encoding, learner: Learner | PosterRun) -> Record:
    settings, score, tally = learner.settings, learner.score, learner.tally
    scores = {
        "nmse": score.nmse,
        "mnlp": score.nlpd,
        "rmse": score.rmse,
        "coverage": score.coverage,
    }
    return {
        "model": settings.model,
        "kernel": numbered(settings.kernel, encoding.name_of),
        "target": encoding.target,
        "inputs": encoding.names,
        "batches": tally.batches,
        "rows": tally.rows,
        "gated": tally.outliers,
        "changes": tally.changes,
        "forgotten": tally.forgotten,
        "scored": score.rows,
        **{name: None if math.isnan(value) else value for name, value in scores.items()},
        "noise_sd": learner.noise_sd,
        "particles": settings.particle_count,
        "support": len(learner.support),
        "hyperparameters": learner.particle.process.hyperparameters,
    }


def stream_summary(record: Record) -> str:
    batches = f"{record['batches']:,} batch{'es' * (record['batches'] != 1)}"
    heading = (
        f"{record['model'].upper()} with kernel {record['kernel']} learned "
        f"{quoted(record['target'])} from {counted(record['rows'], 'row')} in {batches}, "
        f"on {counted(record['support'], 'support point')}. "
        f"Noise sd: {record['noise_sd']:.4g}."
    )
    if record["changes"]:
        heading += (
            f" The first {record['forgotten']:,} rows are forgotten, as the relation changed."
        )
    if not record["scored"]:
        return heading + "\n"
    row = [record[name] for name in ("scored", "nmse", "rmse", "mnlp", "coverage")]
    header = ["Rows scored", "NMSE", "RMSE", "MNLP", "In 95% interval"]
    note = "Each batch was scored before it was learned. Predicting the mean gives NMSE 1."
    return ResultTable(header, [row], heading, note, [",", ".4g", ".4g", ".4g", ".1%"]).text()


def change_notes(before: Tally, after: Tally) -> list[str]:
    """To be said at once, as a stream may never end."""
    if after.changes <= before.changes:
        return []
    return [
        f"The relation changed after about {counted(after.forgotten, 'row')}. "
        "The model forgets those, and learns from the later ones."
    ]


def stream_notes(names: Sequence[str], learner: Learner) -> list[str]:
    """What may have made the result worse than it could be."""
    notes = []
    outliers, support = learner.tally.outliers, len(learner.support)
    if not learner.score.rows:
        notes.append(
            f"Nothing was scored, as that takes a batch after the first {UNSCORED} rows; "
            "use a smaller --batch-size, or tprd fit."
        )
    if outliers:
        notes.append(
            f"Discounted {counted(outliers, 'row')} that lay far from the prediction: "
            "neither scored nor learned."
        )
    often = learner.extrapolated > max(UNSCORED, learner.score.rows / 10)
    if drifting := [quoted(name) for name in compress(names, often)]:
        notes.append(
            f"The rows keep reaching new values of {listed(drifting)}, as sorted rows do. "
            "The model has followed them, but the scores are those of extrapolation."
        )
    if learner.lost_detail > 1:
        cure = "ask for more with --support, or use tprd fit"
        if learner.tracker.capacity is None:
            cure = "give more, wherever there are rows, or leave out --support"
        notes.append(
            f"The support is too sparse: with {counted(support, 'point')}, more detail is lost "
            f"than noise would hide, and the predictions are poorer for it; {cure}."
        )
    return notes
