/** Several Gaussian classes on a plane. */
import "./style.css";
import { nothing, svg } from "lit-html";
import { figure, type Size } from "../parts/figure";
import { iconButton } from "../parts/icons";
import { outlines, plane, planeScales } from "../parts/plane";
import { workbench } from "../parts/workbench";
import type { View } from "../shell/view";
import { controls } from "./controls";
import { handles } from "./handles";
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
  const scales = planeScales(shown.plane, size);
  const [left = 0, bottom = 0] = [scales.x.range()[0], scales.y.range()[0]];
  const fitted =
    shown.fit &&
    svg`
      <path class="fitted" d=${outlines(shown.fit.regions, scales).join("")} />
      <g transform="translate(${left + 8} ${bottom - 44})">
        <rect class="inset" width="104" height="36" rx="4" />
        <path class="fitted" d="M7 11h18" /><text x="31" y="15">fitted ${shown.fit.model}</text>
        <path class="edge" d="M7 26h18" /><text x="31" y="30">optimum</text>
      </g>`;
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
