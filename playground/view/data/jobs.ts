/** One long job at a time, which shows how far it is and can be stopped. */
import { signal } from "@preact/signals-core";
import { html, nothing } from "lit-html";
import { messageOf } from "../../worker/client";
import { dismiss, notify } from "../shell/notice";

export interface Job {
  /** Show the share that is done, from 0 to 1. */
  report(share: number): void;
  /** What Stop must call to end the step that is running. Each step sets its own. */
  end?: () => void;
  /** Whether the job was stopped, or another has begun. */
  isOver(): boolean;
}

export interface Activity {
  doing: string;
  share?: number;
  stop?: () => void;
}

export const working = signal<Activity | undefined>(undefined);

let latest: Job | undefined;

/** Give the keyboard somewhere to go on from, when a panel that held it has closed. */
export function refocus(): void {
  requestAnimationFrame(() => document.getElementById("choose-file")?.focus());
}

/** End the job, if there is one. Its last step is never taken, so nothing changes. */
export function stopJob(): void {
  const job = latest;
  latest = working.value = undefined;
  job?.end?.();
}

/** Do a job and then the step that it returns, unless another has begun. A failure changes nothing. */
export async function attempt(
  doing: string,
  failure: string,
  work: (job: Job) => Promise<() => void>,
): Promise<void> {
  const stop = () => {
    stopJob();
    notify("Stopped.", "passing");
  };
  const job: Job = {
    isOver: () => latest !== job,
    report(share) {
      if (latest === job) working.value = { doing, share, stop };
    },
  };
  [latest, working.value] = [job, { doing, stop }];
  dismiss();
  try {
    const finish = await work(job);
    if (latest === job) finish();
  } catch (error) {
    if (latest === job) notify(`${failure} ${messageOf(error)}`);
  }
  if (latest === job) latest = working.value = undefined;
}

export function activityBar(activity: Activity | undefined) {
  const bar = ({ doing, share, stop }: Activity) => html`
    <p class="activity">
      <progress aria-hidden="true" value=${share ?? nothing}></progress>${doing}
      ${stop ? html`<button class="button small" @click=${stop}>Stop</button>` : nothing}
    </p>`;
  return html`<div role="status">${activity ? bar(activity) : nothing}</div>`;
}
