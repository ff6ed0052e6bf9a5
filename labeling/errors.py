"""Exceptions with user-facing messages, which name the cause and any remedy."""


class LabelingError(Exception):
    pass


class PhotoError(LabelingError):
    """A file is not an image, is damaged or exceeds the limits."""


class DamagedPhotoError(PhotoError):
    def __init__(self, message: str = "the image is damaged or cut short") -> None:
        super().__init__(message)


class PyramidError(LabelingError):
    """A pyramid's file is missing or damaged. It can be rebuilt from the photo."""


class GeometryError(LabelingError):
    """A shape cannot be repaired."""


class FormatError(LabelingError):
    """A label file cannot be read, or a dataset cannot be written."""


class ModelError(LabelingError):
    """A model cannot be fetched, loaded or run."""


class RecipeError(LabelingError):
    """A recipe's settings are wrong, or the photo does not suit the recipe."""


class InsufficientDataError(LabelingError):
    """A group has too few objects, or too little variation, for outlier detection."""


class PhotoWarning(UserWarning):
    """A recipe's result may be incomplete, because of blur, glare, a heap or the background."""
