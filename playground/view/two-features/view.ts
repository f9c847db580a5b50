/** Several Gaussian classes on a plane. */
import "./style.css";
import { nothing, svg } from "lit-html";
import { figure, type Size } from "../parts/figure";
import { iconButton } from "../parts/icons";
import { lineSample } from "../parts/labels";
import { outlines, plane, planeScales } from "../parts/plane";
import { workbench } from "../parts/workbench";
import type { View } from "../shell/view";
import { controls } from "./controls";
import { handles, QUERY } from "./handles";
import { detail, type Picture, picture, risks, store } from "./model";
import { readings } from "./readings";

/** The picture, with the finer regions if they belong to it. */
function refined(shown: Picture): Picture {
  const fine = detail.result.value;
  const failed = Object.keys(detail.errors.value).length > 0;
  if (!fine || failed || detail.busy.value || picture.busy.value) return shown;
  const fit = shown.fit && { ...shown.fit, regions: fine.fit ?? shown.fit.regions };
  return { ...shown, plane: { ...shown.plane, regions: fine.regions }, fit };
}

function draw(shown: Picture, size: Size) {
  const { fit } = shown;
  const boundaries = [
    { label: `fitted ${fit?.model}`, sample: lineSample("fitted") },
    { label: "optimum", sample: lineSample("edge") },
  ];
  const query = {
    label: "query",
    sample: svg`<g class="query" transform="scale(0.8)">${QUERY}</g>`,
  };
  const scales = planeScales(shown.plane, size, [query, ...(fit ? boundaries : [])]);
  const fitted = fit && svg`<path class="fitted" d=${outlines(fit.regions, scales).join("")} />`;
  return svg`
    <g class=${shown.fit ? "sampled" : nothing}>${plane("plane", shown.plane, scales, fitted)}</g>
    ${handles(shown, scales)}`;
}

function template() {
  const { window, whiten } = store.state.value;
  const shown = picture.result.value;
  const fit = () => store.edit((state) => Object.assign(state, { window: null }));
  return workbench({
    stage: figure({
      id: "plane",
      title: "Regions",
      caption: whiten ? "Drag a mean or ?" : "Drag a mean, ring or ?",
      tools: iconButton("fit", "Fit the axes to the classes", fit, window === null),
      draw: (size) => (shown ? draw(refined(shown), size) : nothing),
    }),
    controls: controls(),
    readings: shown ? readings(shown) : nothing,
    queries: [picture, risks],
  });
}

export const twoFeatures: View = { id: store.view, title: "Two features", template };
