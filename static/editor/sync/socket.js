import { Emitter } from "../store/emitter.js";
import { Backoff } from "./backoff.js";

/** @import { Timers } from "./backoff.js" */

/** The server sends a heartbeat every 10 s. The socket reconnects after this long without a message. */
const HEARTBEAT_TIMEOUT_MS = 25_000;

/** A WebSocket of JSON messages that reconnects by itself. Emits "open", "message" and "close". */
export class LiveSocket extends Emitter {
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {unknown} */
  #watchdog;
  #openSocket;
  #timers;
  #backoff;

  /**
   * @param {() => WebSocket} openSocket
   * @param {Timers} timers
   */
  constructor(openSocket, timers) {
    super();
    this.#openSocket = openSocket;
    this.#timers = timers;
    this.#backoff = new Backoff(timers, () => this.connect());
  }

  connect() {
    if (this.#socket) return;
    const socket = (this.#socket = this.#openSocket());
    socket.onopen = () => this.emit("open");
    socket.onclose = () => this.#reconnect();
    socket.onmessage = ({ data }) => {
      this.#backoff.reset();
      this.#resetWatchdog();
      this.emit("message", JSON.parse(data));
    };
    this.#resetWatchdog();
  }

  /**
   * Sends `message`, or discards it if the socket is closed. For ephemeral data only.
   * @param {object} message
   */
  send(message) {
    const socket = this.#socket;
    if (socket && socket.readyState === socket.OPEN) socket.send(JSON.stringify(message));
  }

  close() {
    this.#backoff.reset();
    this.#disconnect();
  }

  #resetWatchdog() {
    this.#timers.clearTimeout(this.#watchdog);
    this.#watchdog = this.#timers.setTimeout(() => this.#reconnect(), HEARTBEAT_TIMEOUT_MS);
  }

  #reconnect() {
    this.#disconnect();
    this.#backoff.schedule();
    this.emit("close");
  }

  #disconnect() {
    this.#timers.clearTimeout(this.#watchdog);
    const socket = this.#socket;
    this.#socket = undefined;
    if (!socket) return;
    socket.onopen = socket.onclose = socket.onmessage = null;
    socket.close();
  }
}
