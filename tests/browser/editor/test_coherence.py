"""The editor with every feature plugged in."""

import itertools
from collections import defaultdict

import pytest

from backend.photos.models import PhotoState
from backend.photos.services.states import set_state
from tests.browser.axe import read_axe_source
from tests.support.factories import make_photo, make_square

# Commands that share a key on purpose, since only one of them makes sense at a time.
TAKING_TURNS = [
    {"delete", "step-back"},
    {"undo", "step-back"},
    {"submit", "approve"},
    {"reject", "reopen"},
    {"escape", "prelabel-close", "back-to-now"},
]
# Chromium and Firefox do not hand these to a page, or people would miss them.
BROWSERS_OWN = {"tab", "shift+tab", *(f"mod+{key}" for key in "wtnqrlf+-0")}
OVERFLOWING = """[...document.querySelectorAll(".editor-header, h1, .editor-bar, #tool-options, #hint, [role^=tab]")]
  .filter((it) => it.scrollWidth > it.clientWidth).map((it) => [it.textContent, it.scrollWidth - it.clientWidth])"""


def test_every_command_has_a_shortcut_of_its_own(edit, owner):
    commands = edit(user=owner).page.evaluate("[...editor.commands.all.values()].map(({ id, keys }) => [id, keys])")
    assert [name for name, keys in commands if not keys] == []
    by_key = defaultdict(set)
    for name, keys in commands:
        for key in keys:
            by_key[key].add(name)
    assert {key: names for key, names in by_key.items() if len(names) > 1 and names not in TAKING_TURNS} == {}
    assert not BROWSERS_OWN & by_key.keys()


def test_nothing_is_cut_off_on_a_laptop(edit, project, owner, labeler, wheat):
    photo = make_photo(project, "23-P3-Q1-WOF-50555-SC1416.jpg")
    editor = edit(make_square(100, 100), user=owner, photo=photo)
    editor.page.route("**/assist/warm/", lambda route: route.fulfill(status=202, json={}))
    tabs = itertools.cycle(editor.page.get_by_role("tab").all())
    for tool in editor.page.evaluate("[...editor.tools.all.keys()]"):
        next(tabs).click()
        editor.page.evaluate("(id) => editor.tools.activate(id)", tool)
        editor.view()
        assert editor.page.evaluate(OVERFLOWING) == [], tool

    set_state(user=labeler, photo=photo, state=PhotoState.IN_REVIEW)
    editor.page.get_by_role("button", name="Approve").wait_for()
    assert editor.page.evaluate(OVERFLOWING) == []


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
def test_the_editor_with_each_of_its_tabs_and_its_dialogs_is_accessible(edit, owner, wheat, weed, color_scheme):
    editor = edit(make_square(100, 100), user=owner, color_scheme=color_scheme)
    editor.page.evaluate(read_axe_source())

    def violations(within):
        found = editor.page.evaluate("(within) => axe.run(within)", within)["violations"]
        return [(it["id"], it["nodes"][0]["html"]) for it in found]

    editor.press(".", "b")
    assert violations("html") == []
    for tab in editor.page.get_by_role("tab").all()[1:]:
        tab.click()
        assert violations(".editor-side") == []
    for key in ("c", "?"):
        editor.press(key)
        editor.page.get_by_role("dialog").wait_for()
        assert violations("dialog[open]") == []
        editor.press("Escape")
