"""The benchmarks. Each section measures both sides of its ratios, and yields tables."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import measure as m
import numpy as np
from cases import REAL, table

from tprd_cli.core.kernels import KERNELS
from tprd_cli.errors import InputError
from tprd_cli.evaluation.splits import CASES
from tprd_cli.report.figures import BLUE, ORANGE, drawing, log_axis, save_figure
from tprd_cli.report.formats import ResultTable

HERE = Path(__file__).parent
PAPER = ["servo", "yacht", "stock", "concrete", "airfoil", "wine"]
PEERS = ["GPy", "scikit-learn", "GPyTorch"]
PATIENCE = 15  # seconds; past it, a peer is stopped once it is slower than another
TPRD = ["-c", "from tprd_cli.cli.main import main; main()"]


def available(name):
    try:
        table(name, 10)
    except InputError as error:
        print(f"Skipped {name}: {error}", file=sys.stderr)
        return False
    return True


def exact_fits(quick):
    small = [("servo", None), ("yacht", None), ("friedman", 400), ("stock", None)]
    middle = [("concrete", None), ("airfoil", None), ("wine", None)]
    large = [("power_plant", 2000), ("abalone", 2000), ("friedman", 2000)]
    ratios = {}
    for kernel in ("matern52-ard",) if quick else ("matern52-ard", "dse-ard"):
        cases = small if quick else small + middle + large * (kernel == "matern52-ard")
        rows = [exact_fit(kernel, name, size) for name, size in cases if available(name)]
        ratios[kernel] = {f"{row[0]} ({row[1]:,})": row[6] for row in rows}
        header = ["Data", "Rows", "tprd s", *(f"{peer} s" for peer in PEERS), "Faster by"]
        header += ["NLL − best peer's", "MSE / that peer's", "MB", "Fastest peer's MB"]
        speed_up, gaps = [row[6] for row in rows], np.array([row[7] for row in rows])
        note = (
            f"Geometric mean {geometric_mean(speed_up):.0f}×, least {min(speed_up):.1f}×. Within "
            f"0.5 nat of the best peer, or better, on {(gaps <= 0.5).sum()} of {len(rows)}."
        )
        digits = ["", ",", *[".3g"] * 4, ".1f", "+.2f", ".2f", ".0f", ".0f"]
        yield ResultTable(header, rows, kernel, note, digits)
    if not quick:
        draw_speed_ups(ratios)


def exact_fit(kernel, name, rows):
    job = {"case": {"name": name, "rows": rows}, "kernel": kernel, "score_fit": True}
    ours, peers = m.measure(m.fit_and_predict, library="tprd", **job), {}
    for peer in PEERS:
        limit = max(PATIENCE, min(r["seconds"] for r in peers.values())) if peers else None
        if record := m.measure(m.fit_and_predict, library=peer, limit=limit, **job):
            peers[peer] = record
    fastest, best = (min(peers.values(), key=lambda r, k=key: r[k]) for key in ("seconds", "nll"))
    return [
        *(name, ours["rows"], ours["seconds"]),
        *(peers[peer]["seconds"] if peer in peers else "no result" for peer in PEERS),
        fastest["seconds"] / ours["seconds"],
        *(ours["nll"] - best["nll"], ours["mse"] / best["mse"]),
        *(ours["megabytes"], fastest["megabytes"]),
    ]


def real_tables(quick):
    rows = []
    for name in [name for name in REAL if 200 <= REAL[name]["rows"] < (250 if quick else 10_000)]:
        job = {"case": {"name": name}, "budget": 0.5}
        plain, peer = (
            m.measure(m.fit_and_predict, library=library, score_fit=True, **job)
            for library in ("tprd", "scikit-learn")
        )
        auto = m.measure(m.fit_and_predict, library="auto", **job)
        ratios = (peer["seconds"] / ours["seconds"] for ours in (plain, auto))
        rows.append([name, plain["rows"], peer["seconds"], *ratios, plain["nll"] - peer["nll"]])
    *_, plain, auto, gaps = zip(*rows, strict=True)
    note = (
        f"Geometric means: {geometric_mean(plain):.0f}× for the plain fit, and "
        f"{geometric_mean(auto):.1f}× for all of auto. Within 0.5 nat of scikit-learn, or better, "
        f"on {sum(gap <= 0.5 for gap in gaps)} of {len(gaps)}."
    )
    header = [
        "Data",
        "Rows",
        "scikit-learn s",
        "Plain: faster by",
        "auto: faster by",
        "NLL − scikit-learn's",
    ]
    yield ResultTable(header, rows, note=note, digits=["", ",", ".3g", ".1f", ".1f", "+.2f"])


def draw_speed_ups(ratios):
    with drawing(6.4, 3.6) as figure:
        axes = figure.subplots()
        for (kernel, cases), colour in zip(ratios.items(), (BLUE, ORANGE), strict=True):
            axes.plot(list(cases.values()), list(cases), "o", color=colour, label=kernel)
        axes.axvline(1, color="black", linewidth=0.8)
        log_axis(axes, "x", [1, 3, 10, 30, 100])
        axes.set_xlabel("Times faster than the fastest of scikit-learn, GPy and GPyTorch")
        axes.set_title("Fit and predict, one thread (training rows in brackets)")
        axes.grid(alpha=0.3)
        axes.invert_yaxis()
        figure.legend(loc="outside lower center", ncols=2)
    save_figure(figure, HERE.parent / "docs" / "speed.png")


def threads(quick):
    cases = [("servo", None), ("friedman", 400), ("concrete", None), ("airfoil", None)]
    cases += [] if quick else [("power_plant", 2000), ("friedman", 3000), ("rough", 50_000)]
    rows = []
    for name, size in filter(lambda case: available(case[0]), cases):
        job = {"case": {"name": name, "rows": size}}
        one, default = (
            m.measure(m.fit_and_predict, library="tprd", one_thread=one, budget=3, **job)
            for one in (True, False)
        )
        peers = [
            m.measure(m.fit_and_predict, library=peer, one_thread=False, limit=PATIENCE, **job)
            for peer in (PEERS if one["rows"] <= 2000 else ())
        ]
        fastest = min((record["seconds"] for record in peers if record), default=None)
        ours = default["seconds"]
        rows.append(
            [name, one["rows"], ours, ours / one["seconds"], fastest, fastest and fastest / ours]
        )
    header = ["Data", "Rows", "tprd s", "Over one thread's", "Fastest peer s", "Faster by"]
    yield ResultTable(header, rows, digits=["", ",", ".3g", ".2f", ".3g", ".1f"])


def parts(quick):
    rows, many = [], 100_000 if quick else 1_000_000
    for kernel in ("dse-ard", "matern52-ard"):
        label = f"Likelihood and gradient, 2,000 rows, {kernel} / potrf + potri, s"
        rows.append([label, *m.measure(m.likelihood_against_lapack, kernel=kernel, rows=2000)])
        # scikit-learn holds several arrays of 500 × rows, so it gets a quarter of the rows.
        ours, theirs = (
            m.measure(m.prediction_seconds, library=library, kernel=kernel, rows=many // share)[0]
            * share
            for library, share in (("tprd", 1), ("scikit-learn", 4))
        )
        rows.append(
            [f"Mean and sd of {many:,} rows, {kernel}: scikit-learn / tprd, s", theirs, ours]
        )
    size = 2000 if quick else 5000
    case = {"name": "friedman50", "rows": size}
    peak = m.measure(m.fit_and_predict, library="tprd", case=case, solver="exact")["megabytes"]
    rows.append([f"Exact fit, {size:,} × 50: peak / one n×n array, MB", peak, 8 * size**2 / 1e6])
    rows.append(
        [
            "tprd fit --kernel dse servo / import sklearn.gaussian_process, s",
            m.measure(m.command_line, words=[*TPRD, "fit", "--kernel", "dse", "servo"])[0],
            m.measure(m.command_line, words=["-c", "import sklearn.gaussian_process"])[0],
        ]
    )
    yield ResultTable(
        ["A / B", "A", "B", "Ratio"], [[*row, row[1] / row[2]] for row in rows], digits=".3g"
    )


def commands(quick):
    sizes, rows = (100, 2000) if quick else (100, 2000, 100_000, 1_000_000), {}
    with tempfile.TemporaryDirectory() as folder:
        data, model = str(Path(folder, "table.csv")), str(Path(folder, "model"))
        runs = {
            "fit": ["fit", data, "--save", model],
            "fit --model tprd": ["fit", data, "--model", "tprd"],
            "outliers": ["outliers", data],
            "predict, as many rows": ["predict", model, data],
            "effects": ["effects", model],
            "suggest --count 4": ["suggest", model, "--maximize", "--count", "4"],
        }
        for size in sizes:
            np.savetxt(
                data,
                np.column_stack(table("surface", size)),
                "%.5f",
                ",",
                header="a,b,y",
                comments="",
            )
            for name, words in runs.items():
                seconds, megabytes = m.measure(m.command_line, words=TPRD + words)
                rows.setdefault(name, []).append(f"{seconds:.1f} s, {megabytes:.0f} MB")
    header = ["Whole process", *(f"{size:,} rows" for size in sizes)]
    yield ResultTable(header, [[name, *cells] for name, cells in rows.items()])


def kernels(quick):
    rows = []
    for name in [*(name for name in KERNELS if name not in ("window", "offset")), "dse-ard+nn"]:
        kernel = name if "+" in name else f"{name}-ard"
        job = {"library": "tprd", "kernel": kernel, "budget": 0.3}
        sizes = (100, 500) if quick else (100, 500, 2000, 20_000)
        cases = [{"name": "friedman", "rows": size} for size in sizes]
        rows.append(
            [kernel, *(m.measure(m.fit_and_predict, case=c, **job)["seconds"] for c in cases)]
        )
    yield ResultTable(["Seconds", *(f"{size:,} rows" for size in sizes)], rows, digits=".3g")


def against_botorch(quick):
    names = [name for name in (PAPER[:1] if quick else PAPER) if available(name)]
    runs = [
        {"name": name, "outliers": case, "seed": seed}
        for case in CASES
        for name in names
        for seed in (0, 1)
    ]
    oracle = np.array(m.measure(m.oracle_errors, runs=runs))
    jobs = {
        "tprd": {"library": "tprd"},
        "tprd, robust": {"library": "tprd", "model": "robust"},
        "BoTorch": {"library": "BoTorch"},
    }
    found = {label: m.measure(m.protocol_runs, runs=runs, **job) for label, job in jobs.items()}
    done = [place for place, record in enumerate(found["BoTorch"]) if record]
    cases, rows = np.array([runs[place]["outliers"] for place in done]), []
    for label, records in found.items():
        errors = np.array([records[place]["mse"] for place in done]) / oracle[done]
        by_case = [geometric_mean(errors[cases == case]) for case in CASES]
        seconds = np.mean([records[place]["seconds"] for place in done])
        rows.append([label, seconds, geometric_mean(errors), *by_case])
    note = (
        f"Robust takes {rows[1][1] / rows[0][1]:.1f}× the plain fit's time, "
        f"and is {rows[2][1] / rows[1][1]:.0f}× faster than BoTorch. "
        f"BoTorch gave up on {len(runs) - len(done)} of {len(runs)} fits, which count for nobody."
    )
    yield ResultTable(
        ["MSE over the oracle's", "s a fit", "All", *CASES], rows, note=note, digits=".3g"
    )


def streaming(quick):
    if not quick:
        command = [sys.executable, HERE / "stream.py"]
        yield subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


SECTIONS = [exact_fits, real_tables, threads, parts, commands, kernels, against_botorch, streaming]
