/** A file read as the person chose: all that the review shows, and the columns for Python. */
import { MOST_TABLE_CLASSES } from "../../limits";
import { type Choices, type Chosen, counted, quoted, type Report } from "./choices";
import { type Column, names, numbers, oddCell } from "./columns";
import { gridOf } from "./grid";
import { readingsOf, type Survey, survey } from "./kinds";
import { type Layout, layOut } from "./layout";
import { downloaded, flawOf, likelyLabel, restates } from "./uses";
import { picker } from "./ways";

export interface Heading extends Omit<Column, "values" | "levels"> {
  useful: boolean;
  /** Why the column starts unused. */
  reason?: string;
  /** The reason, if it holds whatever the label is. */
  flaw?: string;
  /** The choice that must be made before this column can be used. */
  asks?: "merged" | "lenient";
}

export interface Table extends Pick<Layout, "skipped" | "settings" | "notes"> {
  columns: Heading[];
  rows: number;
  /** The label's position, or -1. */
  label: number;
  mark: string;
  /** What keeps the table from being fitted. */
  obstacle?: string;
}

function obstacleIn({ columns, label, settings }: Table): string | undefined {
  if (settings.some((each) => each.question) || columns.some((each) => each.asks)) {
    return "Answer the questions above.";
  }
  const classes = columns[label]?.distinct ?? 0;
  if (classes < 2 || classes > MOST_TABLE_CLASSES) {
    return `Choose the label. It must have from 2 to ${MOST_TABLE_CLASSES} classes.`;
  }
  return columns.some(({ useful }, j) => useful && j !== label)
    ? undefined
    : "Tick a column to use.";
}

/** It keeps the result of each step, so that a new choice repeats only the steps that it changes. */
export class Reader {
  readonly #kept = new Map<string, [string, unknown]>();

  constructor(private readonly bytes: Uint8Array) {}

  #step<Result>(name: string, inputs: unknown, work: () => Result): Result {
    const key = JSON.stringify(inputs);
    if (this.#kept.get(name)?.[0] !== key) this.#kept.set(name, [key, work()]);
    return this.#kept.get(name)?.[1] as Result;
  }

  async layout(choices: Choices, report: Report): Promise<Layout & { inputs: unknown }> {
    const { sheet, separator, quotes, header, ragged, restored } = choices;
    const grid = await this.#step("grid", [sheet, separator, quotes], () =>
      gridOf(this.bytes, choices, report),
    );
    const inputs = [sheet, separator, quotes, header, ragged, restored];
    const layout = this.#step("layout", inputs, () => layOut(grid.rows, choices));
    return { ...layout, settings: [...grid.settings, ...layout.settings], inputs };
  }

  /** `pack` gives what playground/engine/data/tables.py reads: a line of JSON, then float64s. */
  async read(choices: Choices, report: Report): Promise<{ table: Table; pack: () => Blob }> {
    const layout = await this.layout(choices, (share) => report(0.4 * share));
    const { rows, skipped, inputs } = layout;
    const [settings, notes] = [[...layout.settings], [...layout.notes]];
    const surveys = this.#step("surveys", inputs, () =>
      layout.names.map((name, j) => {
        report(0.4 + (0.4 * j) / layout.names.length);
        return survey(
          name,
          rows.map(({ cells }) => cells[j] ?? ""),
        );
      }),
    );
    const given = new Map(choices.columns?.map((each) => [each.name, each]));
    const chosen = (name: string): Chosen => given.get(name) ?? { name };
    const place = ({ name, codes, spellings }: Survey, k: number) =>
      `Row ${rows[codes.indexOf(k)]?.number} of ${quoted(name)} holds ${quoted(spellings[k])}`;
    const { mark, pick } = picker(surveys, settings, choices, place);

    const build = (one: Survey, j: number, kind = chosen(one.name).kind ?? one.kind) => {
      const { merged, literal } = chosen(one.name);
      const named = kind === "name" || kind === "text";
      const readings =
        named || kind === one.kind
          ? one.readings
          : this.#step(`readings ${j}`, [inputs, kind], () => readingsOf(one.spellings, kind));
      const reading = named ? readings[0] : pick(one, kind, readings);
      return this.#step(`${kind} ${j}`, [inputs, reading?.way, merged, literal], () => {
        report(0.8 + (0.2 * j) / surveys.length);
        const column =
          named || !reading
            ? names(one, named ? kind : "name", chosen(one.name))
            : numbers(one, kind, reading);
        return {
          ...column,
          odd: reading && oddCell(one, reading, (k) => place(one, k)),
          flaw: flawOf(column, layout.indexed && j === 0),
        };
      });
    };
    const columns = surveys.map((one, j) => build(one, j));
    const added = downloaded(layout.names);
    const flaws = columns.map(({ flaw }, j) =>
      added[j] ? "It comes from a file of decisions." : flaw,
    );
    const asked = layout.names.indexOf(choices.label ?? "");
    const label = asked < 0 ? likelyLabel(columns, flaws) : asked;
    const source = surveys[label];
    // Classes are told apart by their spelling, unless they are plainly a few numbers.
    const plain = columns[label]?.kind === "number" && columns[label].levels && !columns[label].odd;
    if (source && !plain) columns[label] = build(source, label, "name");

    const headings = columns.map((column, j): Heading => {
      const { values, levels, ...shown } = column;
      const { used, merged, lenient } = chosen(column.name);
      const truth = j === label ? undefined : columns[label];
      const reason =
        flaws[j] ?? (truth && restates(column, truth) ? "It restates the label." : undefined);
      const useful = used ?? !reason;
      const slipped = shown.odd && !lenient && (shown.kind === "number" || shown.kind === "date");
      const asks = slipped ? "lenient" : shown.alike && merged === undefined ? "merged" : undefined;
      return {
        ...shown,
        useful,
        reason,
        flaw: flaws[j],
        asks: useful || j === label ? asks : undefined,
      };
    });
    const decimal = settings.find(({ topic }) => topic === "mark")?.value ?? mark;
    const missing = headings.reduce((sum, column) => sum + column.missing, 0);
    if (decimal === "comma") notes.push("Decimals are written with a comma.");
    if (missing) notes.push(`${counted(missing, "cell")} ${missing > 1 ? "are" : "is"} missing.`);
    const table = {
      columns: headings,
      rows: rows.length,
      mark: decimal,
      label,
      skipped,
      settings,
      notes,
    };
    const pack = () => {
      const described = columns.map(({ name, kind, levels }, j) => ({
        name,
        kind: kind === "date" ? "number" : kind,
        levels,
        useful: headings[j]?.useful,
      }));
      return new Blob([JSON.stringify(described), "\n", ...columns.map(({ values }) => values)]);
    };
    return { table: { ...table, obstacle: obstacleIn(table) }, pack };
  }
}
