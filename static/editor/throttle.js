/**
 * Returns a function that runs `task` at most once per `intervalMs`, never concurrently, with a trailing call.
 * @param {() => Promise<unknown>} task rejections are ignored, so the last result stays displayed while offline
 */
export function throttleAsync(task, intervalMs = 700) {
  let [isBusy, isPending] = [false, false];
  return async () => {
    isPending = true;
    if (isBusy) return;
    for (isBusy = true; isPending; await new Promise((resolve) => setTimeout(resolve, intervalMs))) {
      isPending = false;
      await task().catch(() => {});
    }
    isBusy = false;
  };
}

/**
 * Returns a function that schedules `task` for the next animation frame, coalescing repeated calls.
 * @param {() => void} task
 */
export function throttleToFrame(task) {
  let isScheduled = false;
  return () => {
    if (isScheduled) return;
    isScheduled = true;
    requestAnimationFrame(() => {
      isScheduled = false;
      task();
    });
  };
}
