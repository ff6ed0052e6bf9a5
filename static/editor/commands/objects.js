// Commands to classify, confirm and delete objects, and to undo and redo.
import { formatCount } from "../../app/dom.js";
import { showToast } from "../../app/toast.js";
import {
  assignClass,
  assignClassToRest,
  confirmObjects,
  deleteObjects,
  getUnnamedObjects,
  undoOrRedo,
} from "../actions/labels.js";
import { UserError } from "../errors.js";
import { pickClass } from "../ui/class-picker.js";

/** @import { Editor } from "../editor.js" */

/** @param {Editor} editor */
export function addObjectCommands(editor) {
  const { selection, store, scene, tools } = editor;
  const getSelectedObjects = () => selection.ids.flatMap((id) => editor.objects.get(id) ?? []);
  const selectionOptions = { edits: true, enabled: () => selection.size > 0 };

  /** Returns the objects to classify: the committed draft if a tool has one, or else the selection. */
  async function resolveTargets() {
    const ids = (tools.isBusy && (await tools.commitDraft())) || selection.ids;
    return ids.flatMap((id) => editor.objects.get(id) ?? []);
  }

  /** @param {string} key */
  async function assignClassByKey(key) {
    const labelClass = [...editor.classes.values()].find(({ hotkey }) => hotkey === key);
    if (!labelClass) throw new UserError(`No class has the key ${key}. Press C to choose from the list.`);
    if (tools.isBusy || selection.size) return assignClass(editor, await resolveTargets(), labelClass.id);
    if (!tools.current.edits) throw new UserError(`Select the objects to name ${labelClass.name} first.`);
    editor.newClass = labelClass.id;
    showToast(`New objects will be named ${labelClass.name}.`);
  }

  async function assignClassFromList() {
    const objects = await resolveTargets();
    if (!objects.length) throw new UserError("Select the objects to name first.");
    const classId = await pickClass(editor, `Name ${formatCount(objects.length, "object")}`);
    if (classId !== undefined) assignClass(editor, objects, classId);
  }

  async function promptClassForRest() {
    await tools.commitDraft();
    const objects = getUnnamedObjects(editor);
    if (!objects.length) throw new UserError("No unnamed objects are shown.");
    const classId = await pickClass(editor, `Name the rest: ${formatCount(objects.length, "object")}`, {
      offerUnnamed: false,
    });
    if (classId) await assignClassToRest(editor, objects, classId);
  }

  editor.commands.addGroup("Objects", [
    {
      id: "class-key",
      title: "Name the selection by its class's key",
      keys: [..."1234567890"],
      edits: true,
      run: assignClassByKey,
    },
    {
      id: "name",
      title: "Name the selection from a list",
      icon: "tag",
      keys: ["c"],
      edits: true,
      run: assignClassFromList,
    },
    {
      id: "name-rest",
      title: "Name all unnamed objects",
      icon: "tags",
      keys: ["shift+c"],
      edits: true,
      run: promptClassForRest,
    },
    {
      id: "confirm",
      title: "Confirm as correct",
      icon: "check",
      keys: ["y"],
      ...selectionOptions,
      run: () => confirmObjects(editor, getSelectedObjects()),
    },
    {
      id: "delete",
      title: "Delete",
      icon: "trash",
      keys: ["delete", "backspace"],
      ...selectionOptions,
      run: () => deleteObjects(editor, selection.ids),
    },
    {
      id: "select-all",
      title: "Select all that are shown",
      keys: ["mod+a"],
      run: () => selection.set(scene.getVisible().map(({ id }) => id)),
    },
    {
      id: "save",
      title: "Check that all is saved",
      keys: ["mod+s"],
      async run() {
        await tools.flushDrafts();
        await editor.session.waitUntilSaved().catch((error) => Promise.reject(new UserError(error.message)));
        showToast("All is saved. Each change is, as you make it.");
      },
    },
    {
      id: "undo",
      title: "Undo",
      icon: "undo-2",
      keys: ["mod+z"],
      edits: true,
      repeats: true,
      enabled: () => store.canUndo,
      run: () => undoOrRedo(editor, "undo"),
    },
    {
      id: "redo",
      title: "Redo",
      icon: "redo-2",
      keys: ["mod+shift+z", "mod+y"],
      edits: true,
      repeats: true,
      enabled: () => store.canRedo,
      run: () => undoOrRedo(editor, "redo"),
    },
  ]);
}
