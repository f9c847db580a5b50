/** Move between the frames of a figure. Only the frame that is shown is in the page. */

export function startSliders(): void {
  for (const slider of document.querySelectorAll(".plot .slider")) {
    const picture = slider.parentElement?.querySelector("[role=img]");
    const [input, value] = [slider.querySelector("input"), slider.querySelector(".slider-value")];
    if (!picture || !input || !value) continue;
    const frames = [...slider.querySelectorAll("template")];
    let shown = frames[Number(input.defaultValue)];

    const show = () => {
      shown?.content.append(...picture.children);
      shown = frames[input.valueAsNumber];
      picture.append(shown?.content ?? "");
      value.textContent = input.ariaValueText = shown?.dataset.value ?? "";
    };
    input.oninput = show;
    input.disabled = false;
    show();
  }
}
