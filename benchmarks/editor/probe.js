// Timers that run in the editor's page. Each stops after the frame with the result is painted.
window.probe = (() => {
  const waitForFrame = () => new Promise(requestAnimationFrame);

  /** Resolves after the next paint: a message posted during a frame is delivered after it. */
  async function waitForPaint() {
    await waitForFrame();
    const { port1, port2 } = new MessageChannel();
    await new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
  }

  async function waitUntil(isDone) {
    do await waitForPaint();
    while (!isDone());
    return performance.now();
  }

  const waitForEvent = (type) =>
    new Promise((resolve) => addEventListener(type, resolve, { once: true, capture: true }));
  const isSettled = () => window.editor?.renderer?.isSettled;
  const hasPreview = () => !/…$/.test(window.editor.tools.current.getHint());

  return {
    /** Returns the milliseconds from navigation until all features, outlines and tiles are loaded. */
    async timeOpen() {
      await waitUntil(() => document.querySelector("#editor")?.ariaBusy === "false");
      await window.editor.view.waitUntilLoaded();
      return waitUntil(isSettled);
    },

    /** Times the next input event of this type. `result` then holds the milliseconds. */
    timeNext(type, awaited = "outlines") {
      const isDone = awaited === "preview" ? hasPreview : isSettled;
      this.result = waitForEvent(type).then(async ({ timeStamp }) => (await waitUntil(isDone)) - timeStamp);
    },

    /** Times the next key press until its edit is saved. */
    timeNextSave() {
      this.result = waitForEvent("keydown").then(async ({ timeStamp }) => {
        await new Promise((resolve) => {
          const stop = window.editor.session.on("status", ({ state }) => state === "saved" && resolve(stop()));
        });
        return performance.now() - timeStamp;
      });
    },

    /** Returns each frame's duration while zooming from the whole photo to 200% and back, panning throughout. */
    async timePanAndZoom(frames) {
      const { view } = window.editor;
      const times = [];
      for (let step = 0, last = await waitForFrame(); step < frames; step++) {
        const angle = (2 * Math.PI * step) / frames;
        const scale = view.fitScale * (2 / view.fitScale) ** (Math.sin(angle / 2) ** 4);
        view.centreOn([4500 + 1500 * Math.cos(angle), 3500 + 1500 * Math.sin(angle)], scale, true);
        const now = await waitForFrame();
        times.push(now - last);
        last = now;
      }
      return times;
    },
  };
})();
