/** The view's state. Of these parts, a link or a scene file holds only the code. */
import { Store } from "../shell/view";

export interface State {
  code: string;
  /** The code was written from a scene and has not been edited, so the next scene may replace it. */
  unedited?: boolean;
  /** The table of Your data for which the code was written. It is given the rows of no other. */
  table?: { source: string; title: string };
}

export const store = new Store<State>("python");
