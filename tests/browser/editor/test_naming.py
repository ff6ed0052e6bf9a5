from playwright.sync_api import expect

from backend.accounts.models import SYSTEM
from backend.projects.models import ReferencePicture
from backend.projects.services.classes import create_class
from tests.support.factories import encode_image, make_compared_objects, make_square

ROW = [make_square(left, 100) for left in (100, 200, 300, 400)]


def get_classifications(editor):
    return [(it["class"], it["named_by"]) for it in editor.get_stored()]


def test_a_number_key_names_the_selection_and_one_action_names_the_rest(edit, photo, wheat):
    make_compared_objects(photo, ROW)
    editor = edit()
    editor.click((230, 130))
    editor.press(wheat.hotkey, "Shift+C")
    editor.page.keyboard.type("whe\n")
    editor.expect_toast("Named 3 objects wheat")

    rest = (wheat.id, "rest")
    assert get_classifications(editor) == [rest, (wheat.id, "person"), rest, rest]
    expect(editor.page.get_by_role("button", name="wheat 1 4")).to_be_visible()
    editor.press("Control+z")
    assert get_classifications(editor) == [(None, ""), (wheat.id, "person"), (None, ""), (None, "")]


def test_naming_the_rest_leaves_out_hidden_and_flagged_objects(edit, photo, wheat):
    make_compared_objects(photo, ROW[:1], score=0.2)
    flagged = make_compared_objects(photo, ROW[1:], score=0.9)[0]
    editor = edit()
    editor.page.evaluate("(id) => void (editor.hooks.getExcludedFromRest = () => [id])", str(flagged.uuid))
    editor.press("Alt+2")
    editor.page.get_by_label("Score from").fill("0.5")
    editor.press("Shift+C", "Enter")

    editor.expect_toast("Named 2 objects wheat. Left unnamed for a closer look: 1.")
    assert [it["class"] for it in editor.get_stored()] == [None, None, wheat.id, wheat.id]


def test_the_picker_finds_one_of_150_species_and_shows_its_pictures_and_notes(edit, project):
    for number in range(149):
        create_class(user=SYSTEM, project=project, name=f"species {number}")
    details = {"scientific_name": "Ambrosia trifida", "notes": "A crown of <b>spines</b>.", "quarantine": True}
    ragweed = create_class(user=SYSTEM, project=project, name="giant ragweed", **details)
    ReferencePicture.objects.create(label_class=ragweed, jpeg=encode_image((80, 60)))
    editor = edit(ROW[0])
    editor.click((130, 130), button="right")
    editor.page.keyboard.type("trif ambro")

    picker = editor.page.get_by_role("dialog")
    expect(picker.get_by_role("option")).to_have_count(1)
    expect(picker).to_contain_text(details["notes"])
    expect(picker.get_by_role("img", name="giant ragweed")).to_have_js_property("naturalWidth", 80)
    editor.press("Enter")
    expect(picker).to_have_count(0)
    assert get_classifications(editor) == [(ragweed.id, "person")]


def test_an_owner_creates_a_class_from_the_picker_and_a_labeler_is_told_whom_to_ask(edit, project, photo, owner):
    make_compared_objects(photo, ROW)
    labeling = edit()
    labeling.press("Shift+C")
    expect(labeling.page.get_by_role("dialog")).to_contain_text("no classes yet. Its owner can add them.")
    labeling.press("Escape")

    owning = edit(user=owner)
    owning.press("Shift+C")
    owning.page.keyboard.type("wheat\n")
    owning.expect_toast("Named 4 objects wheat")
    assert get_classifications(owning) == 4 * [(project.classes.get(name="wheat").id, "rest")]
    expect(labeling.page.get_by_role("list", name="Classes")).to_contain_text("wheat")


def test_box_lasso_and_shift_click_select_many_for_one_edit(edit, photo, wheat):
    make_compared_objects(photo, ROW)
    editor = edit()
    with editor.hold_key("Shift"):
        editor.drag((80, 80), (380, 180))
        editor.click((230, 130))
    editor.press(wheat.hotkey, "y", "l")
    named = [(it["class"], it["confirmed"]) for it in editor.get_stored()]
    assert named == 2 * [(wheat.id, True), (None, False)]

    editor.drag((190, 90), (280, 90), (280, 220), (390, 220), (390, 90), (480, 90), (480, 260), (190, 260))
    editor.press("Delete")
    assert editor.shapes() == [ROW[0], ROW[2]]
    assert photo.edits.exclude(author=None).count() == 3


def test_new_objects_get_the_class_chosen_for_them(edit, weed):
    editor = edit()
    editor.press("b", weed.hotkey)
    editor.click((100, 100))
    assert get_classifications(editor) == [(weed.id, "person")]
