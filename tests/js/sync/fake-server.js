/** An in-memory implementation of the server's edit rules. test_sync_property.py uses the real server instead. */

import { applyChange } from "../../../static/editor/store/changes.js";

export class FakeServer {
  objects = new Map();
  log = [];
  #changedAt = new Map();
  /** Override to return an error for an edit: `(edit) => [status, body] | undefined`. */
  getErrorResponse = () => undefined;

  async handleRequest(user, path, body) {
    return structuredClone(
      body ? this.#handlePost(user, body) : this.#handleGet(new URL(path, "http://server").searchParams),
    );
  }

  #handleGet(query) {
    const since = query.get("since");
    const isIncluded = (object) => (since === null ? !object.deleted : this.#changedAt.get(object.id) > Number(since));
    return [200, { revision: this.log.length, objects: [...this.objects.values()].filter(isIncluded) }];
  }

  #handlePost(user, edit) {
    if (edit.author !== user) return [403, { code: "wrong_account", detail: "Someone else is logged in." }];
    const repeated = this.log.find((entry) => entry.edit === edit.id);
    if (repeated) return [200, repeated];
    const errorResponse = this.getErrorResponse(edit);
    if (errorResponse) return errorResponse;
    if (edit.changes.some(({ object, version }) => this.objects.get(object)?.version !== version)) {
      const objects = edit.changes.flatMap(({ object }) => this.objects.get(object) ?? []);
      return [409, { code: "conflict", detail: "Changed by someone else.", revision: this.log.length, objects }];
    }
    const revision = this.log.length + 1;
    const changes = edit.changes.map((change) => {
      const before = this.objects.get(change.object);
      const after = applyChange(before, change);
      this.objects.set(after.id, after);
      this.#changedAt.set(after.id, revision);
      const isSent = ([name, value]) => !before || before.deleted || name === "id" || before[name] !== value;
      return Object.fromEntries(Object.entries(after).filter(isSent));
    });
    this.log.push({
      revision,
      edit: edit.id,
      author: { id: user, name: `user ${user}` },
      action: edit.action,
      changes,
    });
    return [201, this.log.at(-1)];
  }
}
