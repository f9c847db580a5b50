/** Choose between the address and the stored work, and then keep both in step with the page. */
import { batch, computed, effect, untracked } from "@preact/signals-core";
import { Refused, Stopped } from "../../worker/client";
import { activeView, change, show, slice, sliceOf, timeline } from "./history";
import { unpack } from "./link";
import { dismiss, notify } from "./notice";
import { presetNamed, ready } from "./page";
import { endOpening, fragment, open, opening, type Place } from "./scenes";
import { keepSession, restoreSession } from "./session";

const SETTLING_TIME = 250;

function openAddress(place: Place): void {
  const fields = new URLSearchParams(location.hash.slice(1));
  const [packed, name] = [fields.get("scene"), fields.get("preset")];
  const preset = presetNamed(name);
  if (packed !== null) {
    void open("the link", place, () => unpack(packed));
    return;
  }
  batch(() => {
    endOpening();
    if (preset) {
      dismiss();
      place(preset.view, sliceOf(preset));
    } else if (location.hash.length > 1) {
      const unknown = (name ?? location.hash).slice(0, 60);
      notify(`Could not open the link. There is no preset "${unknown}".`);
    }
  });
}

/** A link that has not yet opened stays unmarked, so that a reload tries it again. */
function keepChanges(): void {
  let kept = timeline.value;
  effect(() => {
    if (timeline.value === kept || opening.value) return;
    kept = timeline.value;
    untracked(keepSession);
  });
}

/** `behind` says that the address may not hold what is on show, though nothing has changed. */
function writeAddresses(behind: boolean): void {
  const shown = computed(() => slice(activeView.value));
  // The address stays as it came until something changes, so a damaged link can still be mended.
  let written = behind ? undefined : shown.value;
  effect(() => {
    const now = shown.value;
    if (now === written || (!ready.value && now.state !== now.preset?.state)) return;
    const timer = setTimeout(async () => {
      const before = location.hash;
      // A bad value leaves the last good address. A scene too large for one leaves none.
      const next = await fragment().catch((error) =>
        error instanceof Refused || error instanceof Stopped ? before : "",
      );
      if (shown.value !== now || opening.value || location.hash !== before) return;
      history.replaceState(history.state, "", `${location.pathname}${location.search}${next}`);
      written = now;
    }, SETTLING_TIME);
    return () => clearTimeout(timer);
  });
}

/** Stored work comes back. A newly opened link then replaces its own view's, as a step to undo. */
export function followAddress(): void {
  const restored = restoreSession();
  const resuming = restored === "here" || (restored !== undefined && !location.hash);
  keepChanges();
  if (resuming) {
    endOpening();
    keepSession();
  } else {
    openAddress(restored ? change : show);
  }
  addEventListener("hashchange", () => openAddress(change));
  writeAddresses(resuming);
}
