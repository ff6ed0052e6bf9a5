"""The project that `grainmark serve --demo` adds."""

import io

import pyvips
from django.db import transaction

from backend.accounts.models import COMMAND_LINE
from backend.photos.services.ingestion import add_photo
from backend.projects.models import Project
from backend.projects.services.classes import create_class
from backend.projects.services.projects import create_project
from labeling.demo import SPECIES, draw_belt

INSTRUCTIONS = (
    "This photo is drawn, not taken. The outlines come from the real models.\n\n"
    "Name one seed of each kind with the number keys, accept the suggestions for the others, "
    "step through the checks, and submit the photo. Press ? for every shortcut."
)


def add_demo_project() -> None:
    """Create the demo project, unless it exists, even as soft-deleted."""
    if Project.objects.filter(slug="demo").exists():
        return
    jpeg = pyvips.Image.new_from_array(draw_belt()[0], interpretation="srgb").jpegsave_buffer(Q=92)
    with transaction.atomic():
        project = create_project(user=COMMAND_LINE, name="Demo")
        project.instructions, project.mm_per_pixel = INSTRUCTIONS, 1 / 30
        project.save()
        for name in (species.name for species in SPECIES):
            quarantine, ignored = name == "wild oat", name == "straw"
            create_class(user=COMMAND_LINE, project=project, name=name, quarantine=quarantine, ignored=ignored)
        add_photo(user=COMMAND_LINE, project=project, content=io.BytesIO(jpeg), path="demo-belt.jpg", lot="Demo sample")
