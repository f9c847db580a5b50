/** The page's entry: start Python, and redraw whenever a signal changes. */
import "./browser";
import "./styles/all.css";
import { followAddress } from "./shell/address";
import { frame, tabs, undoKeys } from "./shell/frame";
import { mount } from "./shell/mount";
import { statusLine } from "./shell/notice";
import { embedded, python } from "./shell/page";
import { schemeButton } from "./shell/scheme";

/** A frame on a page of the same site takes the height of what it holds. */
function fitFrame(holder: HTMLElement): void {
  new ResizeObserver(() => {
    holder.style.height = `${Math.ceil(document.body.getBoundingClientRect().height)}px`;
  }).observe(document.body);
}

// A page may embed several views, so each waits until it is needed to start its Python.
if (!embedded) python.start((window as { earlyWorker?: Worker }).earlyWorker);
document.documentElement.classList.toggle("embedded", embedded);
if (embedded && frameElement) fitFrame(frameElement as HTMLElement);
followAddress();
addEventListener("keydown", undoKeys);

mount("tabs", tabs);
mount("scheme", schemeButton);
mount("frame", frame);
mount("credit", statusLine);
