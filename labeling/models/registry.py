"""The detectors and segmenters that can be chosen by name: ours, and those that other packages register."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from pkgutil import resolve_name

from labeling.errors import ModelError
from labeling.models.names import get_sam2_name
from labeling.models.protocols import Detector, Segmenter
from labeling.progress import Progress, ignore_progress

CHECKPOINT_SUFFIXES = (".pth", ".pt")


@dataclass(frozen=True)
class _Entry[Model]:
    load: Callable[[str | None, Progress], Model] | str  # or its "module:function", to be imported on first use
    default_model: str | None = None


class Registry[Model]:
    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._entries: dict[str, _Entry[Model]] = {}
        self._has_read_entry_points = False

    def register(
        self, name: str, load: Callable[[str | None, Progress], Model] | str, default_model: str | None = None
    ) -> None:
        """Register `load` under `name`.

        `load(model, progress)` is called once per photo, with the configured model or else `default_model`.
        """
        self._entries[name] = _Entry(load, default_model)

    def list_names(self) -> list[str]:
        if not self._has_read_entry_points:
            for point in entry_points(group=f"grainmark.{self._kind}s"):
                self._entries.setdefault(point.name, _Entry(f"{point.module}:{point.attr}"))
            self._has_read_entry_points = True
        return list(self._entries)

    def get_default_model(self, name: str) -> str | None:
        return self._get_entry(name).default_model

    def load(self, name: str, model: str | None = None, progress: Progress = ignore_progress) -> Model:
        entry = self._get_entry(name)
        try:
            load = resolve_name(entry.load) if isinstance(entry.load, str) else entry.load
            return load(model or entry.default_model, progress)
        except (ModelError, ImportError) as error:
            others = " or ".join(other for other in self.list_names() if other != name)
            raise ModelError(
                f"The {self._kind} {name} cannot be loaded: {str(error).rstrip('.')}. You can also choose the "
                f"{self._kind} {others}, or give {name} a folder or checkpoint as its {self._kind} model."
            ) from error

    def _get_entry(self, name: str) -> _Entry[Model]:
        if name not in self.list_names():
            raise ModelError(f"There is no {self._kind} {name!r}; choose one of {', '.join(self.list_names())}.")
        return self._entries[name]


detectors: Registry[Detector] = Registry("detector")
detectors.register(
    "grounding-dino", "labeling.models.grounding_dino:load_grounding_dino", "IDEA-Research/grounding-dino-tiny"
)
detectors.register("owl-vit", "labeling.models.owl_vit:load_owl_vit", "google/owlvit-base-patch32")

segmenters: Registry[Segmenter] = Registry("segmenter")
segmenters.register("sam2", "labeling.models.segmenters:load_sam2_segmenter", get_sam2_name())
segmenters.register("sam", "labeling.models.sam:load_sam_segmenter", "facebook/sam-vit-base")
