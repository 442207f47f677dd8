// After a tap that changes something, the next alert or frame may slide under the finger. A double tap must not hit it.
const DOUBLE_TAP_MS = 500;
const SAME_SPOT_PX = 30;

let currentTap = null;
let changingTap = null;

/** Call it while handling a tap: a second one on the same spot is then dropped. */
export function guardAgainstDoubleTap() {
  if (currentTap?.eventPhase) changingTap = currentTap;
}

function dropIfRepeated(tap) {
  const byPointer = tap.detail > 0;
  const repeated =
    byPointer &&
    changingTap &&
    tap.timeStamp - changingTap.timeStamp < DOUBLE_TAP_MS &&
    Math.hypot(tap.clientX - changingTap.clientX, tap.clientY - changingTap.clientY) < SAME_SPOT_PX;
  if (repeated) {
    tap.stopImmediatePropagation();
    tap.preventDefault();
  }
  currentTap = byPointer ? tap : null;
}

addEventListener("click", dropIfRepeated, { capture: true });
