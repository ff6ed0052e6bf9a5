/** The gallery's object list. Its order is stable during edits; details and crops are fetched for the visible range. */

import { callApi } from "../../app/api.js";

export const ROUTE = `/api/projects/${encodeURIComponent(document.body.dataset.project ?? "")}/`;
const BLOCK_SIZE = 16; // objects per request
const MAX_CONCURRENT_REQUESTS = 3;
const MAX_CACHED_BLOCKS = 100;
const PREFETCH_MARGIN = 500;

/**
 * @typedef {object} Item
 * @property {number} key
 * @property {number} version The version last displayed.
 * @property {boolean} [seen] Its crop has been on the screen.
 * @property {any} [details]
 * @property {{url: string, index: number, count: number}} [crop] Its position in a sprite of crops.
 */

export class ObjectList {
  /** @type {Item[]} */
  items = [];
  /** @type {{size: number, compared: boolean}[]} */
  groups = [];
  /** @type {string | null} */
  next = `${ROUTE}gallery/${location.search}`;
  cropSize = 128;
  /** While edits are pending, item versions are not updated, so that a remote change causes a conflict. */
  isFrozen = false;

  /** @type {Map<number, HTMLImageElement | null>} The cached blocks. Referencing the image keeps it decoded. */
  #blocks = new Map();
  /** @type {Set<number>} */
  #loading = new Set();
  /** @type {number[]} */
  #requestedBlocks = [];
  #isListing = false;

  /** @param {{onChange: () => void, onError: (error: unknown) => void}} listeners */
  constructor({ onChange, onError }) {
    this.onChange = onChange;
    this.onError = onError;
  }

  async loadNextPage() {
    if (!this.next || this.#isListing) return;
    this.#isListing = true;
    const page = await callApi("GET", this.next).finally(() => (this.#isListing = false));
    // An object whose score has dropped since an earlier page is listed again.
    const knownKeys = new Set(this.items.map(({ key }) => key));
    this.#blocks.delete(Math.floor(this.items.length / BLOCK_SIZE));
    for (const [key, version] of page.objects) if (!knownKeys.has(key)) this.items.push({ key, version });
    this.groups = page.groups;
    this.next = page.next;
  }

  /**
   * Loads the blocks for indices `start` to `end`, replacing the previously requested range.
   * @param {number} start
   * @param {number} end
   */
  requestRange(start, end) {
    const first = Math.floor(start / BLOCK_SIZE);
    this.#requestedBlocks = Array.from({ length: Math.ceil(end / BLOCK_SIZE) - first }, (_, step) => first + step);
    this.#loadRequestedBlocks();
    if (this.next && !this.#isListing && end > this.items.length - PREFETCH_MARGIN) {
      this.loadNextPage().then(this.onChange, this.onError);
    }
  }

  refresh() {
    this.#blocks = new Map();
    this.#loadRequestedBlocks();
  }

  #loadRequestedBlocks() {
    for (const block of this.#requestedBlocks) {
      if (this.#loading.size >= MAX_CONCURRENT_REQUESTS || this.#blocks.has(block) || this.#loading.has(block))
        continue;
      this.#loading.add(block);
      // A refresh meanwhile replaces the map, so that the block is fetched once more.
      const blocks = this.#blocks;
      blocks.set(block, null);
      this.#loadBlock(this.items.slice(block * BLOCK_SIZE, (block + 1) * BLOCK_SIZE))
        .then((image) => blocks.has(block) && blocks.set(block, image), this.onError)
        .finally(() => {
          this.#loading.delete(block);
          if (blocks.size > MAX_CACHED_BLOCKS) blocks.delete(blocks.keys().next().value ?? 0);
          this.#loadRequestedBlocks();
          this.onChange();
        });
    }
  }

  /** @param {Item[]} items */
  async #loadBlock(items) {
    const toKeyQuery = (/** @type {{key: number}[]} */ objects) => objects.map(({ key }) => `key=${key}`).join("&");
    /** @type {any[]} */
    const results = await callApi("GET", `${ROUTE}gallery/objects/?${toKeyQuery(items)}`);
    const outlines = results.reduce((sum, { outline }) => sum + outline, 0);
    const url = `${ROUTE}gallery/crops/?${toKeyQuery(results)}&size=${this.cropSize}&outline=${outlines}`;
    const image = new Image();
    if (results.length) {
      image.src = url;
      await image.decode().catch(() => Promise.reject(new Error("Some pictures could not be loaded.")));
    }
    for (const item of items) {
      const index = results.findIndex(({ key }) => key === item.key);
      if (index < 0) Object.assign(item, { details: { gone: true, deleted: true }, crop: undefined });
      else if (results[index].version >= item.version) {
        const details = results[index];
        const version = this.isFrozen ? item.version : details.version;
        Object.assign(item, { details, version, crop: { url, index, count: results.length } });
      }
    }
    return image;
  }
}
