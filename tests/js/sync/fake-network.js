/** Fake browsers, tabs and network. Packets are delivered and timers fire only when the test requests it. */

import "fake-indexeddb/auto";

import { setImmediate } from "node:timers/promises";
import { generateId } from "../../../static/editor/store/ids.js";
import { Outbox } from "../../../static/editor/sync/outbox.js";
import { PhotoSession } from "../../../static/editor/sync/session.js";

/** Returns a packed triangle whose size is unique to `number`. */
export function createOutline(number) {
  const encodeDigits = (value) =>
    value > 31 ? String.fromCharCode(95 + (value & 31)) + encodeDigits(value >> 5) : String.fromCharCode(63 + value);
  const [width, height] = [160 + 16 * (number % 50), 160 + 16 * Math.floor(number / 50)];
  return [160, 160, width, 0, 0, height].map((step) => encodeDigits(2 * step)).join("");
}

export class FakeNetwork {
  /** The packets in flight, as `{tab, kind, deliver(), lose()}`. */
  packets = [];
  tabs = new Set();
  pendingCount = 0;
  revision = 0;

  /** @param server has `handle(user, path, body)`, which gives `[status, body]` */
  constructor(server, photo = 1) {
    this.server = server;
    this.photo = photo;
  }

  /** Returns a browser profile. `user` is the logged-in user's id, or null. */
  createBrowser(user) {
    return { user, isOnline: true, outbox: new Outbox(generateId()) };
  }

  async openTab(browser) {
    const tab = new Tab(this, browser);
    tab.session = new PhotoSession({ user: browser.user, photo: this.photo, photoName: "belt.jpg" }, tab.environment);
    tab.store = tab.session.store;
    await tab.runUntilSettled(tab.session.open());
    return tab;
  }

  /** Waits until the tabs have no pending outbox operations. */
  async waitUntilIdle() {
    do await setImmediate();
    while (this.pendingCount);
  }

  async processPacket(packet, outcome = "deliver") {
    this.packets.splice(this.packets.indexOf(packet), 1);
    await packet[packet.tab.browser.isOnline ? outcome : "lose"]();
    await this.waitUntilIdle();
  }

  /** Delivers the packets that satisfy `matches` in order, including new ones. */
  async deliverPackets(matches = () => true) {
    await this.waitUntilIdle();
    for (let packet; (packet = this.packets.find(matches));) await this.processPacket(packet);
  }

  /** Delivers all packets, fires the timers below 10 s, and delivers again. */
  async advanceTime() {
    await this.deliverPackets();
    for (const tab of this.tabs) tab.fireTimers();
    await this.deliverPackets();
  }

  broadcast(event) {
    for (const tab of this.tabs) tab.receiveEvent(event);
  }
}

export class Tab {
  #timers = new Set();
  #socket;

  constructor(network, browser) {
    this.network = network;
    this.browser = browser;
    network.tabs.add(this);
    const wrapOutboxMethod = (method) => async (argument) => {
      if (!network.tabs.has(this)) await new Promise(() => {});
      network.pendingCount += 1;
      return browser.outbox[method](argument).finally(() => (network.pendingCount -= 1));
    };
    this.environment = {
      http: {
        fetch: (path, options) => this.#fakeFetch(path, options),
        csrfToken: () => "",
        renewCsrfToken: async () => {},
      },
      outbox: {
        read: wrapOutboxMethod("read"),
        write: wrapOutboxMethod("write"),
        findDropped: wrapOutboxMethod("findDropped"),
      },
      timers: {
        setTimeout: (run, ms) => [...this.#timers.add({ run, ms })].at(-1),
        clearTimeout: (timer) => this.#timers.delete(timer),
      },
      openSocket: () => this.#openSocket(),
    };
  }

  /** Delivers this tab's packets until it has none, and returns the promise's result. */
  async runUntilSettled(promise) {
    promise.catch(() => {});
    await this.network.deliverPackets((packet) => packet.tab === this);
    return promise;
  }

  /** Terminates the tab abruptly. Its requests in flight may still reach the server. */
  crash() {
    this.network.tabs.delete(this);
    this.network.packets = this.network.packets.filter(({ tab, kind }) => tab !== this || kind === "request");
  }

  fireTimers(withinMs = 10_000) {
    for (const timer of [...this.#timers]) if (timer.ms < withinMs && this.#timers.delete(timer)) timer.run();
  }

  receiveEvent(event) {
    const socket = this.#socket;
    if (socket?.readyState === 1)
      this.#enqueuePacket("event", () => socket.onmessage?.({ data: JSON.stringify(event) }));
  }

  #enqueuePacket(kind, deliver, lose = () => {}) {
    if (kind === "request" || this.network.tabs.has(this))
      this.network.packets.push({ tab: this, kind, deliver, lose });
  }

  #fakeFetch(path, { body }) {
    return new Promise((resolve, reject) => {
      const failRequest = () => this.network.tabs.has(this) && reject(new TypeError("Failed to fetch"));
      const serveRequest = async () => {
        const [status, responseBody] = this.browser.user
          ? await this.network.server.handleRequest(this.browser.user, path, body && JSON.parse(body))
          : [401, { code: "not_authenticated", detail: "Log in." }];
        if (status === 201) {
          this.network.revision = responseBody.revision;
          this.network.broadcast({ type: "edit", ...responseBody });
        }
        this.#enqueuePacket("response", () => resolve({ status, json: async () => responseBody }), failRequest);
      };
      this.#enqueuePacket("request", serveRequest, failRequest);
    });
  }

  #openSocket() {
    const socket = (this.#socket = { OPEN: 1, readyState: 0, send() {}, close: () => (socket.readyState = 3) });
    const acceptSocket = () => {
      if (socket.readyState === 0) socket.readyState = 1;
      socket.onopen?.();
    };
    this.#enqueuePacket("handshake", acceptSocket, () => socket.onclose?.());
    return socket;
  }
}
