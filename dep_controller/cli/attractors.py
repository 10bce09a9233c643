"""`dep attractors`, `dep basins` and `dep sweep`: DEP in a short circuit."""

import json
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from dep_controller.cli.batch import Drawing, figure_options, parallel_options, progress, table
from dep_controller.cli.root import F, dep
from dep_controller.errors import DepError

if TYPE_CHECKING:
    from dep_controller.attractors import Attractor, Census, Sweep

_MOST_KAPPAS = 1000
_WIDEST_C = 4  # A larger C is shown only as JSON.
_kappa = click.option("--kappa", default=1.8, show_default=True, help="Feedback gain.")


def _shared_options(command: F) -> F:
    options: list[Callable[[F], F]] = [
        click.option("--n", default=2, show_default=True, help="Sensors, and motors."),
        click.option("--tau", default=20.0, show_default=True, help="Memory of C, in steps."),
        click.option("--regularization", default=1e-4, show_default=True, help="Lambda."),
        figure_options,
        parallel_options,
    ]
    for option in reversed(options):
        command = option(command)
    return command


class _Request:
    """Takes the options that all three commands have, and leaves those for the function."""

    def __init__(self, name: str, options: dict[str, Any], *, draws: bool = True) -> None:
        self._drawing = Drawing(name if draws else None, options)
        self.as_json = options.pop("as_json")
        del options["out"], options["overwrite"]
        self.progress = progress(name, options.pop("processes"), options.pop("cluster"))

    def draw(self, figure: str, result: object) -> None:
        """Save one of `attractors.figures`, if a figure is wanted."""
        if self._drawing.path:
            from dep_controller.attractors import figures

            self._drawing.save(getattr(figures, figure)(result))


@dep.command()
@click.option(
    "--kappa",
    default="1.8",
    show_default=True,
    help="Feedback gain. A range such as 0.9:4:0.1, or a list such as 1.3,1.8, draws the count.",
)
@click.option("--starts", default=2000, show_default=True, help="Random starts, for each kappa.")
@click.option("--seed", default=0, show_default=True)
@_shared_options
def attractors(kappa: str, **options: Any) -> None:
    """List the attractors of DEP in a short circuit, where x(t + 1) = y(t)."""
    kappas = _parse_kappas(kappa)
    if options["out"] and len(kappas) == 1:
        raise DepError("--out draws the count curve, which needs a range of kappa")
    request = _Request("attractors", options, draws=len(kappas) > 1)

    from dep_controller.attractors import census, count_curve

    with request.progress as spread:
        if len(kappas) == 1:
            curve = [census(kappa=kappas[0], spread=spread, **options)]
        else:
            curve = count_curve(kappas, spread=spread, **options)
    if len(curve) == 1:
        _show_census(curve[0], request)
    elif request.as_json:
        click.echo(json.dumps({"curve": [each.as_dict() for each in curve]}))
    else:
        rows = [[f"{c.circuit.kappa:g}", len(c.attractors), c.unsettled] for c in curve]
        table(["kappa", "attractors", "unsettled starts"], rows)
    request.draw("count_figure", curve)


@dep.command()
@_kappa
@click.option("--size", default=512, show_default=True, help="Starts along each side.")
@click.option(
    "--centre", type=(float, float), default=(0.0, 0.0), show_default=True, metavar="X1 X2"
)
@click.option("--radius", default=1.0, show_default=True, help="Half of a side.")
@_shared_options
def basins(**options: Any) -> None:
    """Draw which start of the short circuit ends with which rotation angle."""
    request = _Request("basins", options)

    from dep_controller.attractors import basins

    with request.progress as spread:
        found = basins(spread=spread, **options)
    _show_census(found, request)
    request.draw("basin_figure", found)


@dep.command()
@_kappa
@click.option("--steps", default=400_000, show_default=True, help="The length of a run.")
@click.option("--seeds", "--seed", default="0", show_default=True, help="Such as 7 or 0-99.")
@click.option("--compare", is_flag=True, help="Also run both kinds of restart.")
@_shared_options
def sweep(seeds: str, steps: int, compare: bool, **options: Any) -> None:
    """Drive one run of the short circuit through its attractors with repellers.

    With several seeds or --compare, the runs are scored against `dep attractors`.
    """
    request = _Request("sweep", options)

    from dep_controller.attractors import census, sweeps
    from dep_controller.attractors.repelling import METHODS, score
    from dep_controller.experiments.grid import parse_seeds

    methods = list(METHODS) if compare else ["repellers"]
    with request.progress as spread:
        runs = {
            method: sweeps(
                parse_seeds(seeds),
                steps=steps,
                method=method,
                spread=spread.part(index, len(methods)),
                **options,
            )
            for index, method in enumerate(methods)
        }
        first, *others = (run for each in runs.values() for run in each)
        known = census(spread=spread, **options) if others else None
    if known is None:
        _show_sweep(first, request)
    else:
        scores = {method: score(runs[method], known.attractors) for method in methods}
        if request.as_json:
            detail = {
                method: {"score": scores[method]._asdict(), "runs": [r.as_dict() for r in each]}
                for method, each in runs.items()
            }
            click.echo(json.dumps(known.as_dict() | {"methods": detail}))
        else:
            all_found = f"found all {len(known.attractors)}"
            rows = [
                [
                    name,
                    f"{s.complete}/{s.runs}",
                    f"{s.found:.2f}",
                    _count(s.steps),
                    _count(s.redraws),
                ]
                for name, s in scores.items()
            ]
            table(["method", all_found, "mean found", "median steps", "median redraws"], rows)
    request.draw("sweep_figure", first)


def _parse_kappas(text: str) -> list[float]:
    if text.count(",") >= _MOST_KAPPAS:
        raise DepError(f"kappa: a list may hold up to {_MOST_KAPPAS:,} values")
    try:
        if ":" not in text:
            return [float(part) for part in text.split(",")]
        low, high, step = map(float, (text if text.count(":") > 1 else f"{text}:0.1").split(":"))
        count = math.floor((high - low) / step + 1e-9) + 1
    except (ValueError, ArithmeticError):
        raise DepError(
            f"kappa: expected the likes of 1.8, 0.9:4:0.1 or 1.3,1.8, not {text!r}"
        ) from None
    if not 1 <= count <= _MOST_KAPPAS:
        raise DepError(f"kappa: a range must hold 1 to {_MOST_KAPPAS:,} values; {text} does not")
    return [round(low + index * step, 12) for index in range(count)]


def _show_census(found: "Census", request: _Request) -> None:
    if request.as_json:
        click.echo(json.dumps(found.as_dict()))
        return
    _list(found.attractors, share=[f"{share:.2%}" for share in found.shares])
    click.echo(
        f"{len(found.attractors)} found from {found.labels.size:,} starts, "
        f"of which {found.unsettled:,} did not settle"
    )


def _show_sweep(run: "Sweep", request: _Request) -> None:
    if request.as_json:
        click.echo(json.dumps(run.as_dict()))
        return
    _list(
        [visit.attractor for visit in run.visits],
        step=[_count(visit.step) for visit in run.visits],
        redraws=[_count(visit.redraws) for visit in run.visits],
    )
    click.echo(
        f"{len(run.visits)} found in {run.steps:,} steps, "
        f"with {run.stops:,} stops and {run.redraws:,} redraws of x"
    )


def _list(found: list["Attractor"], **columns: list[str]) -> None:
    rows = []
    for each, *more in zip(found, *columns.values(), strict=True):
        matrix = "; ".join(
            " ".join(f"{value:z6.3f}" for value in row) for row in each.C[:_WIDEST_C]
        )
        numbers = [f"{each.angle:z.1f}", f"{each.determinant:z.3f}", f"{each.trace:z.3f}"]
        period = (each.period or "none") if each.C.any() else "x = 0"
        rows.append([period, *numbers, *more, matrix if len(each.C) <= _WIDEST_C else "see --json"])
    table(["period", "angle", "det", "trace", *columns, "C"], rows)


def _count(value: float | None) -> str:
    return "-" if value is None else f"{value:,.10g}"
