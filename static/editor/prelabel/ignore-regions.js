// The photo's and the project's ignore regions, which pre-labels and Missed checks exclude.
import { callApi } from "../../app/api.js";
import { Emitter } from "../store/emitter.js";

/** @import { Editor } from "../editor.js" */
/** @import { Box } from "../geometry/measure.js" */
/** @typedef {{id: number, box: Box, created_by: string | null}} IgnoreRegion */

/** Emits "change". */
export class IgnoreRegions extends Emitter {
  /** @type {IgnoreRegion[]} */
  photoRegions = [];
  /** @type {Box[]} */
  projectBoxes = [];
  #requestCount = 0;
  #url;

  /** @param {Editor} editor */
  constructor({ photo, session }) {
    super();
    this.#url = `/api/photos/${photo.id}/ignore-regions/`;
    // A failed request is repeated at the next connection.
    const reloadRegions = () => this.load().catch(() => {});
    for (const type of ["ignore-regions", "connected"]) session.on(type, reloadRegions);
    // A change to the project's regions is not sent to the photo's socket.
    document.addEventListener("visibilitychange", () => document.hidden || reloadRegions());
  }

  get boxes() {
    return [...this.photoRegions.map(({ box }) => box), ...this.projectBoxes];
  }

  /** @returns {Promise<{photo: IgnoreRegion[], project: Box[]}>} */
  async load() {
    const requestIndex = ++this.#requestCount;
    const response = await callApi("GET", this.#url);
    const isChanged =
      JSON.stringify([response.photo, response.project]) !== JSON.stringify([this.photoRegions, this.projectBoxes]);
    if (requestIndex === this.#requestCount && isChanged) {
      [this.photoRegions, this.projectBoxes] = [response.photo, response.project];
      this.emit("change");
    }
    return response;
  }

  /** @param {Box} box */
  async add(box) {
    await callApi("POST", this.#url, { box });
    await this.load();
  }

  /** @param {IgnoreRegion} region */
  async remove({ id }) {
    await callApi("DELETE", `${this.#url}${id}/`);
    await this.load();
  }

  /** @param {IgnoreRegion} region */
  async moveToProject({ id }) {
    await callApi("POST", `${this.#url}${id}/move-to-project/`);
    await this.load();
  }
}
