"""A learner as a model file holds it, with what is needed to go on."""

from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple, Self

from tprd_cli.core.arrays import Array
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.scores import Score
from tprd_cli.core.transforms import Standardiser
from tprd_cli.core.units import TargetUnits
from tprd_cli.stream.changes import ChangeDetector
from tprd_cli.stream.information import InformationState
from tprd_cli.stream.learner import Learner, Tally
from tprd_cli.stream.sample import Sample
from tprd_cli.stream.settings import StreamSettings
from tprd_cli.stream.tracker import Tracker
from tprd_cli.stream.tuning import Units

_Parts = tuple[dict[str, Any], dict[str, Any]]

_ARRAYS = ("input_of", "extent", "extrapolated", "errors")  # of a learner's own


class Mark(NamedTuple):
    """The first rows of a source, by their number and a digest of their cells."""

    rows: int = 0
    digest: str = ""


class Bookmark(NamedTuple):
    """How much of a file or a pipe has been learned, and how to know it again.

    Attributes:
        rows: how many have been learned, less a last one with a gap.
        settled: the same, but for the last batch.
        opening: its first few rows, by which most other sources are told from it at once.
        read: the rows that it must begin with. The last line of a log may have been half
            written, so that one is not among them.
    """

    rows: int = 0
    settled: int = 0
    opening: Mark = Mark()
    read: Mark = Mark()


@dataclass(frozen=True)
class Checkpoint:
    """There is one bookmark for each source, and the latest comes last.

    `before_tail` is the learner before that source's last batch, which more rows may fill, or whose
    last line may be completed. `text_encoding` and `header_line` are as given for that source.
    """

    learner: Learner
    before_tail: Learner | None = None
    bookmarks: tuple[Bookmark, ...] = ()
    text_encoding: str | None = None
    header_line: int | None = None

    def predict(self, X: Array) -> Prediction:
        return self.learner.predict(X)

    def state(self) -> _Parts:
        values: dict[str, Any] = {"bookmarks": [each._asdict() for each in self.bookmarks]}
        values |= {"text_encoding": self.text_encoding, "header_line": self.header_line}
        arrays: dict[str, Any] = {}
        for role, learner in (("learner", self.learner), ("before_tail", self.before_tail)):
            if learner is not None:
                values[role], own = _state(learner)
                arrays |= {f"{role}.{name}": array for name, array in own.items()}
        return values, arrays

    @classmethod
    def from_state(cls, values: dict[str, Any], arrays: dict[str, Any]) -> Self:
        def learner(role: str) -> Learner:
            own = {name.removeprefix(f"{role}."): array for name, array in arrays.items()}
            return _learner(values[role], own)

        before_tail = learner("before_tail") if "before_tail" in values else None
        bookmarks = tuple(map(_bookmark, values["bookmarks"]))
        reading = values.get("text_encoding"), values.get("header_line")
        return cls(learner("learner"), before_tail, bookmarks, *reading)


def _bookmark(values: dict[str, Any]) -> Bookmark:
    opening, read = (Mark(int(values[key][0]), str(values[key][1])) for key in ("opening", "read"))
    return Bookmark(int(values["rows"]), int(values["settled"]), opening, read)


def _state(learner: Learner) -> _Parts:
    tracker, units = learner.tracker, learner.units
    values = {
        "settings": asdict(learner.settings),
        "target": {"centre": units.target.centre, "spread": units.target.spread},
        "capacity": tracker.capacity,
        "age": tracker.age,
        "resolution": tracker.information.resolution,
        "widening": learner.widening,
        "detector": asdict(learner.detector),
        "score": asdict(learner.score),
        "tally": asdict(learner.tally),
    }
    arrays = {
        **vars(learner.sample),
        **{name: getattr(learner, name) for name in _ARRAYS},
        "centre": units.inputs.centre,
        "spread": units.inputs.spread,
        "thetas": tracker.thetas,
        "support": tracker.information.support,
        "root": tracker.information.root,
    }
    return values, arrays


def _learner(values: dict[str, Any], arrays: dict[str, Any]) -> Learner:
    settings, input_of = StreamSettings(**values["settings"]), arrays["input_of"]
    information = InformationState(arrays["support"], arrays["root"], values["resolution"])
    size = len(information.support)
    if information.root.shape != (size + 1, size + 1) or input_of.max() >= len(input_of):
        raise ValueError("The arrays do not belong together.")
    kernel, inputs = make_kernel(settings.kernel, input_of), (arrays["centre"], arrays["spread"])
    return Learner(
        settings=settings,
        units=Units(Standardiser(*inputs), TargetUnits(**values["target"])),
        tracker=Tracker(kernel, arrays["thetas"], information, values["capacity"], values["age"]),
        sample=Sample(*(arrays[field.name] for field in fields(Sample))),
        widening=float(values["widening"]),
        detector=ChangeDetector(**values["detector"]),
        score=Score(**values["score"]),
        tally=Tally(**values["tally"]),
        **{name: arrays[name] for name in _ARRAYS},
    )
