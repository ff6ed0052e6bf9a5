// Starts this photo's pre-label job and shows the progress of any such job.
import { callApi } from "../../app/api.js";
import { createElement, createIcon, formatCount, formatNonzeroCounts } from "../../app/dom.js";
import { showToast } from "../../app/toast.js";

/** @import { Editor } from "../editor.js" */
/** @import { Choice } from "./form.js" */
/**
 * @typedef {object} Job
 * @property {number} id
 * @property {string} kind
 * @property {"waiting" | "running" | "done" | "failed" | "cancelled"} state
 * @property {number} progress
 * @property {string} message
 * @property {string} error
 * @property {{added?: number, replaced?: number, removed?: number, skipped?: string}} result
 */

export class JobMonitor {
  #text = createElement("span");
  #bar = createElement("progress", { "aria-label": "Pre-label" });
  #cancel = createElement("button", { type: "button", class: "small" }, "Cancel");
  element = createElement(
    "div",
    { hidden: true },
    createElement("div", { class: "status" }, this.#text, this.#cancel),
    this.#bar,
  );
  /** Shown in the status line, so that it is visible from other panels. */
  #chip = createElement("button", { type: "button", class: "quiet small", hidden: true });
  /** @type {Job | undefined} */
  #job;
  #eventCount = 0;
  #editor;

  /** @param {Editor} editor */
  constructor(editor) {
    this.#editor = editor;
    this.#cancel.onclick = () => editor.runAction(() => callApi("POST", `/api/jobs/${this.#job?.id}/cancel/`));
    this.#chip.onclick = () => editor.panels.show("prelabel");
    editor.slots.status.append(this.#chip);
    editor.session.on("job", (/** @type {Job} */ job) => {
      if (job.kind !== "prelabel") return;
      this.#eventCount++;
      if (job.state === "done" || job.state === "failed")
        showToast(formatJobStatus(job), { error: job.state === "failed" });
      this.#renderJob(job);
    });
    editor.session.on("connected", () => this.#fetchLatestJob());
    this.#fetchLatestJob();
  }

  get isUnfinished() {
    return this.#job?.state === "waiting" || this.#job?.state === "running";
  }

  /** @param {Choice} choice */
  async start(choice) {
    // Save first, so that the job preserves the objects that the user has edited.
    await this.#editor.session.waitUntilSaved();
    await callApi("POST", `/api/photos/${this.#editor.photo.id}/prelabel/`, choice);
    await this.#fetchLatestJob();
  }

  /** Fetches the latest job, since events are missed while disconnected. */
  async #fetchLatestJob() {
    const { photo } = this.#editor;
    const before = this.#eventCount;
    const query = new URLSearchParams({
      project: photo.project,
      photo: `${photo.id}`,
      kind: "prelabel",
      page_size: "1",
    });
    const jobs = await callApi("GET", `/api/jobs/?${query}`).catch(() => null);
    if (jobs?.results.length && this.#eventCount === before) this.#renderJob(jobs.results[0]);
  }

  /** @param {Job} job */
  #renderJob(job) {
    if (this.isUnfinished && job.id < (this.#job?.id ?? 0)) return;
    this.#job = job;
    const hasFailed = job.state === "failed";
    this.element.className = `notice stack ${hasFailed ? "danger" : ""}`;
    this.element.hidden = false;
    this.#text.textContent = formatJobStatus(job);
    this.#bar.value = job.progress;
    this.#bar.hidden = this.#cancel.hidden = !this.isUnfinished;
    this.#chip.hidden = !this.isUnfinished && !hasFailed;
    const label = hasFailed ? "Pre-label failed" : `Pre-labelling ${Math.round(job.progress * 100)}%`;
    this.#chip.replaceChildren(createIcon("wand-sparkles"), label);
    this.#editor.refresh();
  }
}

/** @param {Job} job */
function formatJobStatus({ state, message, error, result }) {
  if (state === "waiting") return "Waiting for a worker…";
  if (state === "running") return message || "Starting…";
  if (state === "cancelled") return "The last run was cancelled.";
  if (state === "failed") return `The pre-label failed. ${error}`;
  const { skipped, added = 0, replaced, removed } = result;
  return skipped ?? `Pre-labelled: ${formatCount(added, "object")} added${formatNonzeroCounts({ replaced, removed })}.`;
}
