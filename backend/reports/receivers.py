"""Counts the corrections of a photo when it is approved."""

from typing import Any

from django.dispatch import receiver

from backend.photos.models import Photo, PhotoState
from backend.photos.services.states import state_changed
from backend.reports.services import store_correction_counts


@receiver(state_changed)
def count_corrections_on_approval(photo: Photo, **_: Any) -> None:
    if photo.state == PhotoState.APPROVED:
        store_correction_counts(photo)
