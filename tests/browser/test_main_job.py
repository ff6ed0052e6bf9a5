"""From an empty project to a downloaded dataset, by two people, with the real SAM 2.1."""

import re
import subprocess
import sys
import zipfile

import pytest
import shapely
from playwright.sync_api import expect
from pycocotools.coco import COCO

from backend.accounts.services.users import create_token
from backend.photos.models import Photo
from backend.projects.models import Membership, Project, Role
from labeling.demo import draw_belt
from tests.browser.editor.driver import EditorDriver
from tests.support.factories import encode_image, make_user
from tests.support.server import ROOT, build_command_environment

pytestmark = pytest.mark.models
MODEL_WAIT = 240_000
VIEW = "x=900&y=600&zoom=0.5"
TRIANGLE = [(1100, 420), (1180, 420), (1100, 500)]  # on bare belt


@pytest.fixture(scope="module")
def belt():
    pixels, drawn = draw_belt((1800, 1200), seed=3)
    return encode_image(pixels=pixels), [each.geometry for each in drawn]


def get_center(shape):
    return shapely.maximum_inscribed_circle(shape, 1).coords[0]


def set_up_project(page, content):
    page.get_by_role("button", name="New project").click()
    page.get_by_label("Name").fill("Ship 4")
    page.get_by_role("button", name="Create").click()
    page.get_by_role("link", name="Add your classes").click()
    for name in ("wheat", "weed"):
        page.get_by_label("Name of the new class").fill(name)
        page.get_by_role("button", name="Add class").click()
        expect(page.get_by_role("row", name=name)).to_be_visible()
    page.get_by_role("link", name="Photos").click()
    files = {"belt.jpg": content, "cut.jpg": content[:9000]}
    page.set_input_files("#photo-files", [{"name": name, "mimeType": "", "buffer": files[name]} for name in files])
    expect(page.get_by_role("status")).to_have_text("1 photo added, 1 refused")
    return Project.objects.get(), Photo.objects.get()


def correct_outlines(editor, deleted, weed, redrawn):
    editor.click(get_center(deleted))
    editor.press("Delete")
    editor.click(get_center(weed))
    editor.press("Delete", "Control+z")
    editor.click(get_center(weed))
    editor.press("2")
    editor.click(get_center(redrawn))
    editor.press("Delete", "w")
    editor.click(get_center(redrawn))
    editor.expect_hint("keeps it")
    editor.press("1", "p")
    editor.click(*TRIANGLE)
    editor.press("Enter", "a")
    editor.drag(TRIANGLE[2], (1100, 530))
    editor.press("v")


def name_everything_else(editor):
    editor.press("Shift+C")
    editor.page.keyboard.type("wheat\n")
    # What is unlike every example is left for a look of its own.
    for each in editor.get_stored():
        if each["class"] is None:
            editor.click(get_center(each["shape"]))
            editor.press("1")


def submit_decision(page, button, reason):
    page.get_by_role("link", name="Start reviewing").click()
    page.get_by_role("button", name=button).click()
    page.get_by_role("dialog").get_by_label("Reason").fill(reason)
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("/queue/"))


def download_coco(page, folder):
    page.get_by_role("link", name="Export").click()
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        archive.extractall(folder)
    return COCO(folder / "annotations" / "instances_train.json")


def test_photo_is_prelabelled_corrected_reviewed_and_exported(open_page, belt, tmp_path):
    content, seeds = belt
    page = open_page(make_user("owner"), "/")
    project, photo = set_up_project(page, content)
    reviewer = make_user("reviewer")
    Membership.objects.create(project=project, user=reviewer, role=Role.REVIEWER)
    second = open_page(reviewer, f"/photos/{photo.id}/?{VIEW}")
    second.expected_errors.append("409")
    EditorDriver(second, photo)
    second.wait_for_function("(seeds) => editor.objects.size === seeds", arg=len(seeds), timeout=MODEL_WAIT)

    page.goto(f"/photos/{photo.id}/?{VIEW}")
    editor = EditorDriver(page, photo)
    editor.allow_rejected_edits()  # an object may be flagged while the rest is being named
    assert {each["class"] for each in editor.get_stored()} == {None}
    deleted, weed, redrawn = sorted(seeds, key=lambda seed: -seed.centroid.x)[:3]
    correct_outlines(editor, deleted, weed, redrawn)
    name_everything_else(editor)
    editor.get_stored()
    photo.refresh_from_db()
    second.wait_for_function("(revision) => editor.session.revision === revision", arg=photo.revision)

    page.get_by_role("button", name="Submit").click()
    second.goto(f"/projects/{project.slug}/queue/")
    submit_decision(second, "Send back", "Look at the corner")
    page.goto(f"/photos/{photo.id}/")
    expect(page.get_by_text("Look at the corner")).to_be_visible()
    page.get_by_role("button", name="Submit").click()
    submit_decision(second, "Approve", "The deleted seed is a scratch")

    coco = download_coco(second, tmp_path)
    [image] = coco.imgs.values()
    assert next(tmp_path.rglob(image["file_name"].split("/")[-1])).read_bytes() == content
    masks = [(coco.cats[each["category_id"]]["name"], coco.annToMask(each)) for each in coco.anns.values()]

    def names_at(x, y):
        return [name for name, mask in masks if mask[int(y), int(x)]]

    assert len(masks) == len(seeds)
    assert [names_at(*get_center(seed)) for seed in (deleted, weed, redrawn)] == [[], ["weed"], ["wheat"]]
    assert names_at(1103, 515) == ["wheat"]


def test_example_in_the_api_manual_runs(server, belt, tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.DOTALL)[1]
    (tmp_path / "belt.jpg").write_bytes(belt[0])
    token = create_token(user=make_user("script"), name="Example")
    variables = build_command_environment(tmp_path, GRAINMARK_URL=server.url, GRAINMARK_TOKEN=token)
    result = subprocess.run(
        [sys.executable, "-c", example], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert result.stdout == f"{len(belt[1])} objects named, in revision 2\n", result.stderr
