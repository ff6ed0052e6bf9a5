"""How many actions take a belt from upload to approval, in Chromium: python -m benchmarks.actions [--seed N]

The project has learned its classes from one labelled belt of other cut-outs. The script stands in for the labeler: it
looks only where the checks point, and answers each from the belt's truth with the key that the guide gives.
"""

import argparse
import json
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

import httpx
import shapely
from playwright.sync_api import Page, expect

from benchmarks.editor.chromium import open_page
from benchmarks.lab import PASSWORD, run_server
from labeling.formats.coco import read_coco
from labeling.instances import Instance
from labeling.packing import unpack
from tests.support.reference import compose_belt, score_predictions
from tests.support.server import run_grainmark, wait_until

QUARANTINE = "amorpha"
MOST_CHECKS = 200


class Labeler:
    def __init__(self, page: Page, api: httpx.Client, truth: list[Instance]) -> None:
        self.page, self.api, self.truth = page, api, truth
        self.classes = {each["name"]: each for each in api.get("/api/projects/lab/classes/").json()}
        self.actions: Counter[str] = Counter()
        self.photo = ""

    def press(self, key: str, why: str) -> None:
        self.actions[why] += 1
        self.page.keyboard.press(key)

    def click(self, name: str, why: str) -> None:
        self.actions[why] += 1
        self.page.get_by_role("link", name=name).first.click()

    def upload_and_open(self, path: Path) -> None:
        self.actions["upload and open"] += 1
        self.page.set_input_files("#photo-files", path)
        self.click(path.name, "upload and open")
        self.wait_until_open()
        self.photo = f"/api/photos/{self.page.evaluate('editor.photo.id')}"
        wait_until(lambda: self.api.get(f"{self.photo}/suggestions/").json()["suggested"], 600)
        expect(self.page.locator(".accept-suggestions")).to_be_visible()

    def wait_until_open(self) -> None:
        self.page.wait_for_selector("#editor[aria-busy=false]")

    def open_checks(self) -> dict[str, Any]:
        self.page.evaluate("editor.session.waitUntilSaved()")
        return {check["key"]: check for check in self.api.post(f"{self.photo}/suggestions/refresh/").json()["checks"]}

    def objects(self) -> dict[str, Any]:
        self.page.evaluate("editor.session.waitUntilSaved()")
        return {each["id"]: each for each in self.api.get(f"{self.photo}/objects/?geometry=packed").json()["objects"]}

    def name_and_check(self) -> None:
        self.press("Shift+X", "accept suggestions")
        wait_until(lambda: any(each["class"] for each in self.objects().values()))
        card, known = self.page.locator(".check-card"), {}
        for _ in range(MOST_CHECKS):
            known |= (checks := self.open_checks())
            if not checks:
                break
            if card.is_hidden():
                expect(self.page.locator("#tab-checks .tab-badge")).not_to_be_empty()
                self.press("g", "go to the checks")
                expect(card).to_be_visible()
            check = known[card.get_attribute("data-check")]
            self.press(*self.answer(check))
            expect(card).not_to_have_attribute("data-check", check["key"], timeout=120_000)
        for each in self.objects().values():
            if each["class"] is None:
                self.actions["name the rest"] += 1
                self.page.evaluate("(id) => editor.goToObject(id)", each["id"])
                seed, _ = self.seed_under(unpack(each["geometry"]))
                self.press(self.classes[seed.label]["hotkey"] if seed else "Delete", "name the rest")

    def answer(self, check: dict[str, Any]) -> tuple[str, str]:
        """The key that settles the check, and what to count it under."""
        why, fix, objects = f"check: {check['kind']}", check["fix"] or {}, self.objects()
        if not check["objects"]:
            return ("j" if self.seed_under(unpack(fix["add"]))[0] else "Shift+J"), why
        shown = objects[check["objects"][0]["id"]]
        seed, iou = self.seed_under(unpack(shown["geometry"]))
        if fix and fix["name"] is None:
            return ("j" if iou < 0.9 else "Shift+J"), why
        if not seed:
            return "Delete", why
        if seed.label == QUARANTINE:
            why = "quarantine finds"
        wanted = self.classes[seed.label]
        return ("j" if fix.get("name") == wanted["id"] else wanted["hotkey"]), why

    def seed_under(self, shape: shapely.Geometry) -> tuple[Instance | None, float]:
        near = [each for each in self.truth if each.geometry.intersects(shape)]
        ious = [(each, (each.geometry & shape).area / (each.geometry | shape).area) for each in near]
        return max((pair for pair in ious if pair[1] >= 0.5), key=lambda pair: pair[1], default=(None, 0))

    def submit(self) -> None:
        self.press("Control+Enter", "submit")
        expect(self.page.get_by_role("button", name="Take back")).to_be_visible()

    def approve(self) -> None:
        self.actions["approve"] += 1
        self.page.goto(f"{self.api.base_url}/projects/lab/queue/")
        self.click("Start reviewing", "approve")
        self.wait_until_open()
        expect(self.page.get_by_role("button", name="Approve")).to_be_enabled()
        self.press("Control+Enter", "approve")
        self.page.wait_for_url("**/queue/")


def log_in(page: Page, url: str) -> None:
    page.goto(url)
    page.get_by_label("Name").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url("**/photos/")


def export_approved_dataset(data: Path) -> dict[str, Any]:
    run_grainmark(
        data, "export", "Lab", "--format", "coco", "--no-photos", "--out", data / "lab.zip"
    ).check_returncode()
    with zipfile.ZipFile(data / "lab.zip") as archive:
        return json.loads(archive.read("annotations/instances_train.json"))


def count_actions(data: Path, api: httpx.Client, seed: int) -> None:
    taught, taught_truth = compose_belt("typical", "navy", seed, "--half", "a")
    photo, truth = compose_belt("typical", "navy", seed + 1, "--half", "b")
    run_grainmark(data, "import", "Lab", taught, "--labels", taught_truth).check_returncode()
    with open_page() as page:
        labeler = Labeler(page, api, read_coco(truth).photos[0].instances)
        api.patch(f"/api/classes/{labeler.classes[QUARANTINE]['id']}/", json={"quarantine": True}).raise_for_status()
        log_in(page, f"{api.base_url}/projects/lab/")
        labeler.upload_and_open(photo)
        labeler.name_and_check()
        labeler.submit()
        labeler.approve()
    finds = labeler.actions.pop("quarantine finds", 0)
    print(f"{labeler.actions.total()} actions, and {finds} at quarantine finds:", dict(labeler.actions))
    figures = score_predictions(json.loads(truth.read_text()), export_approved_dataset(data))
    print({name: figures[name] for name in ("f1@0.5", "minority_recall", "minority_class_accuracy", "class_accuracy")})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=801)
    with run_server("all") as lab:
        count_actions(*lab, parser.parse_args().seed)
