"""A COCO file's images and categories by id, and the resolution of a results list's references to them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from labeling.errors import FormatError
from labeling.formats.labels import Side, normalize_label
from labeling.formats.names import NameIndex, get_stem, parse_tile_name
from labeling.formats.text import Record, to_posix_path


def parse_id(value: Any) -> Any:
    """Convert "007" to 7, but leave "2024_01" a string, which pydantic would read as 202401."""
    return int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 100 else value


Id = Annotated[int | str, Field(union_mode="smart"), BeforeValidator(parse_id)]


class Image(Record):
    id: Id
    file_name: str
    width: Side | None = None
    height: Side | None = None
    sha256: str | None = None  # in our own exports


class CocoCategory(Record):
    id: Id
    name: str
    supercategory: Any = None
    ignored: bool = False
    scientific_name: Any = None


class Index(Record):
    images: list[Image]
    categories: list[CocoCategory] = []

    def find_parent_ids(self) -> set[int | str]:
        """Return the id of the category that Roboflow puts first, named after the project, as the others' parent."""
        parent_names = [each.supercategory for each in self.categories[1:]]
        return {each.id for each in self.categories[:1] if each.supercategory == "none" and each.name in parent_names}


class Reference(Record):
    """The fields of an annotation that identify its image and its class."""

    image_id: Id | None = None
    file_name: str | None = None  # Ultralytics adds it to its results
    category_id: Id | None = None
    category_name: str | None = None  # SAHI adds it

    @property
    def image_key(self) -> tuple[int | str | None, str | None]:
        return self.image_id, self.file_name

    @property
    def is_ultralytics(self) -> bool:
        """Ultralytics uses the stem as the image id, and the model's class index plus 1 as the category id."""
        return bool(self.file_name) and self.image_id == parse_id(get_stem(self.file_name or ""))


class ResultsResolver:
    """Resolves the `references` of a results list against the COCO files `indexes`, which are keyed by file name."""

    def __init__(
        self, references: Sequence[Reference], indexes: dict[str, Index], yolo_names: Sequence[dict[int, str]] = ()
    ) -> None:
        keys = list(dict.fromkeys(reference.image_key for reference in references))
        hits = {source: _find_images(keys, index) for source, index in indexes.items()}
        complete = [source for source in indexes if len(hits[source]) == len(keys)]
        sources = complete or [source for source in indexes if hits[source]]
        self.listed_images = [image for source in sources for image in indexes[source].images]
        self._has_index = bool(indexes)
        self._images: dict[Any, set[Image]] = defaultdict(set)
        for source in sources:
            for key, images in hits[source].items():
                self._images[key].update(images)
        for key, found in self._images.items():
            if len(sources) > 1 and len({image.file_name for image in found}) > 1:
                raise FormatError(
                    f"Image id {key[0]} stands for different photos in {' and '.join(sources[:2])}. "
                    "Add only the COCO file that the results were made for."
                )

        is_ultralytics = any(each.is_ultralytics for each in references)
        # Older versions of Ultralytics write no file_name, and are known by their stems.
        is_named_by_stem = is_ultralytics or any(isinstance(image_id, str) for image_id, _ in keys)
        self.categories: dict[int | str, CocoCategory] = {}
        if yolo_names and is_named_by_stem:
            for names in yolo_names:
                self._add_categories([CocoCategory(id=number + 1, name=name) for number, name in names.items()])
        else:
            for index in (indexes[source] for source in sources or indexes):
                parent_ids = index.find_parent_ids()
                listed = [each for each in index.categories if each.id not in parent_ids]
                if is_ultralytics and any(each.id == 0 for each in listed):
                    listed = [c.model_copy(update={"id": c.id + 1}) if isinstance(c.id, int) else c for c in listed]
                self._add_categories(listed)
        has_id_zero = any(each.category_id == 0 and not each.category_name for each in references)
        if has_id_zero and self.categories and 0 not in self.categories:
            raise FormatError(
                "The results count category_id from 0, and the class list from 1, so every class would be wrong. "
                "Add category_name to the results, or add 1 to each category_id."
            )

    def find_image(self, reference: Reference) -> Image:
        """Return the listed image, or else a new one that is known only by its name."""
        images = self._images.get(reference.image_key, set())
        if len(images) > 1:
            raise FormatError(f"{len(images)} listed images are named {reference.file_name or reference.image_id}.")
        name = to_posix_path(reference.file_name or str(reference.image_id))
        if images and (image := next(iter(images))) and not _is_tile_of(name, image):
            return image
        if reference.image_id is None and not reference.file_name:
            raise FormatError('"image_id" is missing.')
        if self._has_index and not reference.file_name and isinstance(reference.image_id, int):
            raise FormatError(f"The COCO file lists no image with id {reference.image_id}.")
        return Image(id=reference.image_id or 0, file_name=name)

    def find_tiled_image(self, reference: Reference) -> Image | None:
        """Return the listed image that `reference` names a tile of."""
        name = to_posix_path(reference.file_name or str(reference.image_id))
        return next((image for image in self._images.get(reference.image_key, ()) if _is_tile_of(name, image)), None)

    def _add_categories(self, categories: list[CocoCategory]) -> None:
        for category in categories:
            known = self.categories.setdefault(category.id, category)
            if normalize_label(known.name).casefold() != normalize_label(category.name).casefold():
                raise FormatError(
                    f'Category id {category.id} is both "{known.name}" and "{category.name}" in the files beside it. '
                    "Add only the class list that the results were made for."
                )


def _find_images(keys: Sequence[tuple[int | str | None, str | None]], index: Index) -> dict[Any, list[Image]]:
    """Return the images of `index` for each of `keys`, by `file_name` if given.

    Other ids are all index ids or all stems.
    """
    by_name = NameIndex((to_posix_path(image.file_name), image) for image in index.images)
    by_id = {image.id: image for image in index.images}
    by_number = defaultdict(list)
    for image in index.images:
        by_number[parse_id(get_stem(to_posix_path(image.file_name)))].append(image)

    def find_named(name: str) -> list[Image]:
        tile = parse_tile_name(name)
        return by_name.find(name) or (by_name.find(tile[0]) if tile else [])

    def find_by_file_name(image_id: int | str | None, name: str) -> list[Image]:
        images = find_named(name)
        # An id that is not just the stem distinguishes images with the same name.
        identified = [image for image in images if image.id == image_id != parse_id(get_stem(name))]
        return identified or images

    named = {key: find_by_file_name(key[0], to_posix_path(key[1])) for key in keys if key[1]}
    unnamed = [key for key in keys if not key[1] and key[0] is not None]
    as_ids = {key: [by_id[key[0]]] for key in unnamed if key[0] in by_id}
    stems = {key: find_named(key[0]) if isinstance(key[0], str) else by_number.get(key[0], []) for key in unnamed}
    as_stems = {key: images for key, images in stems.items() if images}
    return {key: images for key, images in named.items() if images} | max(as_ids, as_stems, key=len)


def _is_tile_of(name: str, image: Image) -> bool:
    return bool(parse_tile_name(name)) and not parse_tile_name(to_posix_path(image.file_name))
