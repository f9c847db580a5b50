/** One message at a time about the page as a whole, and the state of Python. */
import { signal } from "@preact/signals-core";
import { html, nothing } from "lit-html";
import { iconButton } from "../parts/icons";
import { embedded, phase, python } from "./page";

interface Notice {
  text: string;
  /** A "passing" notice goes by itself. */
  kind: "error" | "info" | "passing";
}

const current = signal<Notice | undefined>(undefined);

export function notify(text: string, kind: Notice["kind"] = "error"): void {
  const notice = { text, kind };
  current.value = notice;
  if (kind === "passing") setTimeout(() => current.value === notice && dismiss(), 3000);
}

export function dismiss(): void {
  current.value = undefined;
}

export function notices() {
  const notice = current.value;
  const status = phase.value === "failed" ? python.status.value : undefined;
  const failure = (message: string) => html`
    <div class="notice error-notice" role="alert">
      <p><b>Python could not be loaded.</b> ${message} Your scene is kept. Check your connection.</p>
      <button class="button" @click=${() => python.start()}>Try again</button>
    </div>`;
  const message = ({ text, kind }: Notice) => html`
    <div class="notice ${kind}-notice" role=${kind === "error" ? "alert" : nothing}>
      <p>${text}</p>
      ${kind === "passing" ? nothing : iconButton("close", "Dismiss", dismiss)}
    </div>`;
  return html`
    ${status?.phase === "failed" ? failure(status.message) : nothing}
    <div aria-live="polite">${notice ? message(notice) : nothing}</div>`;
}

const megabytes = (bytes: number) => (bytes / 1e6).toFixed(1);

export function statusLine() {
  return html`<p class="status" id="status" data-phase=${phase.value}>${statusText()}</p>`;
}

function statusText() {
  const status = python.status.value;
  if (status.phase === "ready") {
    const { bayesdoc, numpy } = status.versions;
    return html`Computed in your browser by bayesdoc ${bayesdoc} on NumPy ${numpy}.`;
  }
  if (status.phase !== "loading") {
    return embedded && status.phase === "idle" ? "Python starts when you change something." : "";
  }
  const { received, total } = status.progress ?? { received: 0, total: 1 };
  const amount = status.progress ? `: ${megabytes(received)} of ${megabytes(total)} MB` : "";
  return html`
    <span class="loading">
      <progress aria-label="Loading Python" max=${total} value=${received}></progress>
      ${received < total ? `Downloading Python${amount}` : "Starting Python"}
    </span>`;
}
