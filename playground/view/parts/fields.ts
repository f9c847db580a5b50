/** Controls for one value. */
import { html, noChange, nothing } from "lit-html";
import { live } from "lit-html/directives/live.js";
import type { Errors } from "../../worker/client";
import { digitsFor } from "./format";
import { snap } from "./handle";

/** Null when a box holds no number. */
export type Typed = number | null;

export interface NumberField {
  id: string;
  /** The name that assistive technology reads. */
  name: string;
  value: Typed;
  step: number;
  /** Shown while the box is empty. */
  placeholder?: string;
  /** The id of the message that refuses this value, if one does. */
  refusedBy?: string;
  onInput: (value: Typed) => void;
}

export interface SliderField extends Omit<NumberField, "refusedBy"> {
  label: unknown;
  /** The slider's range. A typed value may lie outside it. */
  range: [number, number];
  error: string | undefined;
  /** For a slider that acts otherwise than its box, or is not on the box's scale. */
  track?: Pick<NumberField, "value" | "step" | "onInput">;
}

const TYPED_DIGITS = 8;

function numberIn(input: HTMLInputElement): Typed {
  return Number.isFinite(input.valueAsNumber) ? input.valueAsNumber : null;
}

function listener(field: Pick<NumberField, "onInput">) {
  return (event: Event) => field.onInput(numberIn(event.target as HTMLInputElement));
}

/** A value in full if someone may have typed it, and otherwise to well within a step. */
function brief({ value, step }: Pick<NumberField, "value" | "step">): string {
  if (value === null) return "";
  const size = Math.abs(value);
  const needed = Math.ceil(Math.log10(Math.max(size / step, 10 * size, 1))) + 1;
  const typed = Number(value.toPrecision(TYPED_DIGITS)) === value;
  const digits = typed ? TYPED_DIGITS : digitsFor(value, Math.min(17, Math.max(4, needed)));
  return String(Number(value.toPrecision(digits)));
}

/** A box is as large as an unseen copy of its text, so the text is never cut short. */
function sized(kind: string, text: string, box: unknown) {
  return html`<span class="box ${kind}" data-text=${live(text)} @input=${resize}>${box}</span>`;
}

function resize({ target, currentTarget }: Event): void {
  (currentTarget as HTMLElement).dataset.text = (target as HTMLInputElement).value;
}

export function numberBox(field: NumberField) {
  // Rewriting a box that already means the value would spoil half-typed text such as "0.0" or "-".
  const box = document.getElementById(field.id);
  const current = box instanceof HTMLInputElement && numberIn(box) === field.value;
  // The browser's own stepping would round the value to a multiple of the step.
  const step = (event: KeyboardEvent) => {
    const sign = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!sign) return;
    event.preventDefault();
    field.onInput(snap((field.value ?? 0) + sign * field.step, field.step / 1e6));
  };
  const input = html`
    <input type="number" id=${field.id} step="any" placeholder=${field.placeholder ?? nothing}
      aria-label=${field.name} aria-invalid=${field.refusedBy !== undefined}
      aria-describedby=${field.refusedBy ?? nothing}
      .value=${current ? noChange : live(brief(field))}
      @input=${listener(field)} @keydown=${step} />`;
  return sized("number", current ? box.value : brief(field), input);
}

/** A name. It is one line of text, which wraps if it is long. */
export function textBox(
  name: string,
  value: string,
  onInput: (value: string) => void,
  refusedBy?: string,
) {
  const typed = ({ target }: { target: HTMLTextAreaElement }) =>
    onInput(target.value.replaceAll("\n", " "));
  const enter = (event: KeyboardEvent) => {
    if (event.key === "Enter" && !event.isComposing) event.preventDefault();
  };
  const area = html`
    <textarea rows="1" aria-label=${name} maxlength="200" autocomplete="off" spellcheck="false"
      aria-invalid=${refusedBy !== undefined} aria-describedby=${refusedBy ?? nothing}
      .value=${live(value)} @input=${typed} @keydown=${enter}></textarea>`;
  return sized("text", value, area);
}

/** A list of names to pick from. A native list cannot wrap, so the copy of its text is what shows. */
export function listBox(
  name: string,
  options: string[],
  chosen: number,
  onChange: (index: number) => void,
  id?: string,
) {
  return html`
    <span class="box text list" data-text=${options[chosen] ?? ""}>
      <select id=${id ?? nothing} aria-label=${name}
        @change=${({ target }: { target: HTMLSelectElement }) => onChange(target.selectedIndex)}>
        ${options.map((text, i) => html`<option .selected=${live(i === chosen)}>${text}</option>`)}
      </select>
    </span>`;
}

export function errorMessage(id: string, message: string | undefined) {
  return message ? html`<p class="error" id=${id} role="alert">${message}</p>` : nothing;
}

/** A slider and a box that hold the same number, with any complaint beneath them. */
export function slider(field: SliderField) {
  const errorId = `${field.id}-error`;
  const track = field.track ?? field;
  return html`
    <div class="field">
      <label for=${field.id}>${field.label}</label>
      <input type="range" aria-label=${field.name}
        min=${field.range[0]} max=${field.range[1]} step=${track.step}
        aria-valuetext=${brief(field)}
        .value=${track.value === null ? noChange : live(String(track.value))}
        @input=${listener(track)} />
      ${numberBox({ ...field, refusedBy: field.error ? errorId : undefined })}
      ${errorMessage(errorId, field.error)}
    </div>`;
}

/** A labelled row of boxes. Each box's complaint is found in `errors` under `control` or its id. */
export function boxes(
  label: string,
  fields: (NumberField & { label?: unknown; control?: string })[],
  errors: Errors,
) {
  const controls = fields.map(({ id, control }) => control ?? id);
  const box = (field: (typeof fields)[number], i: number) => html`
    <div>
      ${field.label ? html`<label for=${field.id}>${field.label}</label>` : nothing}
      ${numberBox({ ...field, refusedBy: errors[controls[i] ?? ""] && `${controls[i]}-error` })}
    </div>`;
  return html`
    <div class="boxes ${label ? "" : "bare"}">
      ${label ? html`<span>${label}</span>` : nothing}
      <div class="wrapping">${fields.map(box)}</div>
    </div>
    ${[...new Set(controls)].map((control) => errorMessage(`${control}-error`, errors[control]))}`;
}

export function checkbox(label: unknown, checked: boolean, onChange: (checked: boolean) => void) {
  return html`
    <label class="check">
      <input type="checkbox" .checked=${live(checked)}
        @change=${({ target }: { target: HTMLInputElement }) => onChange(target.checked)} />
      ${label}
    </label>`;
}

/** A row of radio buttons. `options` maps each value to its label. */
export function choice<Value extends string>(
  name: string,
  options: Record<Value, string>,
  value: string,
  onChange: (value: Value) => void,
) {
  return html`
    <div class="choice" role="radiogroup" aria-label=${name}>
      ${(Object.keys(options) as Value[]).map(
        (option) => html`
          <label>
            <input type="radio" name=${name} .checked=${live(option === value)}
              @change=${() => onChange(option)} />
            <span>${options[option]}</span>
          </label>`,
      )}
    </div>`;
}

/** A titled group of controls. */
export function group(title: unknown, content: unknown, classes = "") {
  return html`<fieldset class="group ${classes}"><legend>${title}</legend>${content}</fieldset>`;
}
