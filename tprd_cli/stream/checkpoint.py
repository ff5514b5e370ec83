"""A learner as a model file holds it, with what is needed to go on."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from tprd_cli.core.arrays import Array
from tprd_cli.core.kernels import make_kernel
from tprd_cli.core.prediction import Prediction
from tprd_cli.core.scores import Score
from tprd_cli.core.transforms import Standardiser
from tprd_cli.core.units import TargetUnits
from tprd_cli.stream.information import InformationState
from tprd_cli.stream.learner import Learner, Tally
from tprd_cli.stream.settings import StreamSettings
from tprd_cli.stream.tracker import Tracker
from tprd_cli.stream.tuning import Reservoir, Units

State = tuple[dict[str, Any], dict[str, Any]]


class Mark(NamedTuple):
    """The first rows of a source, by their number and a digest of their cells."""

    rows: int = 0
    digest: str = ""


class Bookmark(NamedTuple):
    """How far the latest source has been read, and fingerprints by which to know it again.

    Attributes:
        settled: the rows that need never be learned again.
        opening, read: the source's first few rows, and all that must come again.
    """

    settled: int = 0
    opening: Mark = Mark()
    read: Mark = Mark()


@dataclass(frozen=True)
class Checkpoint:
    """`before_tail` is the learner before a short last batch, which a longer source will fill."""

    learner: Learner
    before_tail: Learner | None = None
    bookmark: Bookmark = field(default_factory=Bookmark)

    def predict(self, X: Array) -> Prediction:
        return self.learner.predict(X)

    def state(self) -> State:
        values: dict[str, Any] = {"bookmark": self.bookmark._asdict()}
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

        mark = values["bookmark"]
        opening, read = (Mark(int(mark[key][0]), str(mark[key][1])) for key in ("opening", "read"))
        before_tail = learner("before_tail") if "before_tail" in values else None
        return cls(learner("learner"), before_tail, Bookmark(int(mark["settled"]), opening, read))


def _state(learner: Learner) -> State:
    tracker, units = learner.tracker, learner.units
    values = {
        "settings": asdict(learner.settings),
        "target": {"centre": units.target.centre, "spread": units.target.spread},
        "capacity": tracker.capacity,
        "age": tracker.age,
        "resolution": tracker.information.resolution,
        "score": asdict(learner.score),
        "tally": asdict(learner.tally),
    }
    arrays = vars(learner.reservoir) | {
        "groups": learner.groups,
        "centre": units.inputs.centre,
        "spread": units.inputs.spread,
        "thetas": tracker.thetas,
        "support": tracker.information.support,
        "root": tracker.information.root,
        "span_at_fit": learner.span_at_fit,
        "beyond": learner.beyond,
        "recent": learner.recent,
    }
    return values, arrays


def _learner(values: dict[str, Any], arrays: dict[str, Any]) -> Learner:
    settings, groups = StreamSettings(**values["settings"]), arrays["groups"]
    information = InformationState(arrays["support"], arrays["root"], values["resolution"])
    size = len(information.support)
    if information.root.shape != (size + 1, size + 1) or groups.max() >= len(groups):
        raise ValueError("The arrays do not belong together.")
    kernel = make_kernel(settings.kernel, groups)
    return Learner(
        settings,
        groups,
        Units(Standardiser(arrays["centre"], arrays["spread"]), TargetUnits(**values["target"])),
        Tracker(kernel, arrays["thetas"], information, values["capacity"], values["age"]),
        Reservoir(arrays["X"], arrays["y"], arrays["keys"], arrays["extent"]),
        arrays["span_at_fit"],
        arrays["beyond"],
        arrays["recent"],
        Score(**values["score"]),
        Tally(**values["tally"]),
    )
