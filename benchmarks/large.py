"""Large tables, under the default model."""

import measure as m
import numpy as np
from sections import available

from tprd_cli.report.formats import ResultTable

TABLES = ["smooth20", "linear100", "levels100x2", "levels200", "kin8nm", "power_plant"]


def more_rows(quick):
    sizes, rows = (3001,) if quick else (3001, 12_000, 100_000), []
    for name in filter(available, TABLES[:1] if quick else TABLES):
        exact, cells = m.measure(m.default_fit, name=name, rows=2999), []
        for size in sizes:
            found = m.measure(m.default_fit, name=name, rows=size)
            cells += [(found["mse"] / exact["mse"]) ** 0.5, found["seconds"]]
            if found["rows"] < size:
                break
        beyond = m.measure(m.default_fit, name=name, rows=3500, beyond=True)["coverage"]
        cells += [None] * (2 * len(sizes) - len(cells))
        rows.append([name, exact["mse"] ** 0.5, exact["seconds"], *cells, beyond])
    header = ["Data", "RMSE, 2,999 rows", "s", *(h for size in sizes for h in (f"{size:,}", "s"))]
    digits = ["", ".3g", ".1f", *[".3f", ".1f"] * len(sizes), ".0%"]
    yield ResultTable([*header, "Cover beyond"], rows, digits=digits)


def kin8nm(quick):
    if available("kin8nm"):
        count = 1 if quick else 5
        runs = [m.measure(m.usual_fit, name="kin8nm", split=split) for split in range(count)]
        rmse, seconds = np.mean([[run["mse"] ** 0.5, run["seconds"]] for run in runs], axis=0)
        yield (
            f"On the first {count} of kin8nm's usual splits (Hernández-Lobato and Adams, 2015), "
            f"the RMSE is {rmse:.4f},\nand a fit with its predictions takes {seconds:.1f} s.\n"
        )


def against_gpboost(quick):
    rows = []
    for name in filter(available, ["power_plant"] if quick else ["power_plant", "protein"]):
        for library in ("auto", "tprd", "GPBoost"):
            job = {"library": library, "case": {"name": name}, "kernel": "matern32-ard"}
            found = m.measure(m.fit_and_predict, **job)
            costs = found["seconds"], found["megabytes"]
            scores = found["mse"] ** 0.5, found["crps"], found["coverage"]
            rows.append([name, found["rows"], library, *costs, *scores])
    header = ["Data", "Rows", "Model", "s", "MB", "RMSE", "CRPS", "In 95% interval"]
    yield ResultTable(header, rows, digits=["", ",", "", ".3g", ".0f", ".4f", ".4f", ".1%"])
