// The beat on which pages ask whether what they show is still so.

const SECONDS = 5;

/** A call that is not asked again at once: the next beat does that. */
export const QUIETLY = { tries: 1, timeout: 10 };

/** `act` runs while the tab is seen, at once when it comes back, and never beside itself.
 * A call that fails is left to the next beat. */
export function onPulse(signal, act, { atOnce = false } = {}) {
  let isBusy = false;
  async function beat() {
    if (isBusy || document.hidden || signal.aborted) return;
    isBusy = true;
    try {
      await act();
    } catch (error) {
      if (!error.body && !signal.aborted) throw error;
    } finally {
      isBusy = false;
    }
  }
  const timer = setInterval(beat, SECONDS * 1000);
  signal.addEventListener("abort", () => clearInterval(timer));
  document.addEventListener("visibilitychange", beat, { signal });
  if (atOnce) beat();
}
