// Measures the user's active time on the photo and reports it to the server.
import { getCsrfToken } from "../../app/api.js";

/** @import { Editor } from "../editor.js" */
/** @import { Review } from "./status.js" */

const REPORT_MS = 30_000;
const MAX_REPORTED_SECONDS = 600;

/** @type {(editor: Editor, review: Review) => void} */
export function trackActiveTime(editor, review) {
  const clock = new ActiveClock();
  const getActivity = () => (review.isLabeling ? "labeling" : review.isReviewing ? "review" : "");
  let activity = getActivity();

  function sendActiveTime() {
    // While offline, the time accumulates in the clock.
    const canSend = ["saved", "saving", "refused"].includes(editor.session.status.state);
    for (
      let remaining = canSend ? clock.takeSeconds() : 0;
      remaining > 0 && activity;
      remaining -= MAX_REPORTED_SECONDS
    ) {
      // With keepalive, the request outlives the page.
      fetch(`${review.url}/active-time/`, {
        method: "POST",
        keepalive: true,
        headers: { "X-CSRFToken": getCsrfToken(), "Content-Type": "application/json" },
        body: JSON.stringify({ activity, seconds: Math.min(remaining, MAX_REPORTED_SECONDS) }),
      }).catch(() => {});
    }
  }

  function onInput() {
    if (!activity) return;
    clock.recordInput(performance.now());
    if (clock.milliseconds >= REPORT_MS) sendActiveTime();
  }

  for (const type of ["pointermove", "pointerdown", "keydown", "wheel"]) {
    addEventListener(type, onInput, { capture: true, passive: true });
  }
  addEventListener("blur", () => clock.pause());
  document.addEventListener("visibilitychange", () => {
    clock.pause();
    sendActiveTime();
  });
  editor.on("photo", () => {
    if (activity === getActivity()) return;
    sendActiveTime();
    clock.pause();
    activity = getActivity();
  });
}

/** A longer interval between two inputs is idle time, and is excluded entirely. */
export const IDLE_MS = 30_000;

/** Accumulates the time between user inputs. */
export class ActiveClock {
  milliseconds = 0;
  #lastInput = -Infinity;

  /** @param {number} now */
  recordInput(now) {
    if (now - this.#lastInput <= IDLE_MS) this.milliseconds += now - this.#lastInput;
    this.#lastInput = now;
  }

  /** Excludes the time until the next input. */
  pause() {
    this.#lastInput = -Infinity;
  }

  /** Returns the accumulated whole seconds and subtracts them from `milliseconds`. */
  takeSeconds() {
    const seconds = Math.floor(this.milliseconds / 1000);
    this.milliseconds -= seconds * 1000;
    return seconds;
  }
}
