/** What every page of the book runs. */
import katex from "katex";
import { showSoughtTerm } from "./landing";
import "./interactive";

// Arithmatex has marked the formulas as \( inline \) or \[ displayed \].
for (const element of document.querySelectorAll<HTMLElement>(".arithmatex")) {
  const source = element.textContent.trim();
  katex.render(source.slice(2, -2), element, {
    displayMode: source.startsWith("\\["),
    throwOnError: false,
    // A line may break after any other relation, but not in the middle of p(x | y).
    macros: { "\\mid": "\\mathrel{|}\\nobreak" },
  });
}

// Material leaves its search dialog without a name.
document.querySelector(".md-search")?.setAttribute("aria-label", "Search");

/** Tell maths.css how wide each displayed formula is, in units that do not change as it shrinks. */
function measureFormulas(): void {
  const range = document.createRange();
  const widths = [...document.querySelectorAll<HTMLElement>(".katex-display")].map((formula) => {
    range.selectNodeContents(formula.querySelector(".katex-html") ?? formula);
    const size = Number.parseFloat(getComputedStyle(formula).fontSize);
    return [formula, range.getBoundingClientRect().width / size] as const;
  });
  for (const [formula, ems] of widths) if (ems) formula.style.setProperty("--ems", ems.toFixed(2));
}

/** Put whatever scrolls within the keyboard's reach. */
function reachScrollers(): void {
  const boxes = document.querySelectorAll<HTMLElement>(
    "div.arithmatex, pre > code, .output, .md-typeset__scrollwrap",
  );
  const scrolls = [...boxes].map(
    (box) => box.scrollWidth > box.clientWidth || box.scrollHeight > box.clientHeight + 4,
  );
  boxes.forEach((box, k) => {
    if (scrolls[k]) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  });
}

function fit(): void {
  measureFormulas();
  reachScrollers();
}

// Measuring lays the page out, which is what sets its fonts loading.
fit();
document.fonts.addEventListener("loadingdone", fit);
addEventListener("load", fit);
addEventListener("load", showSoughtTerm);
addEventListener("resize", reachScrollers);
addEventListener("click", ({ target }) => {
  const panel = target instanceof Element && target.closest("summary")?.closest("details");
  if (!panel) return;
  // For print.css, which cannot go by `open`: Material sets that on every panel before printing.
  panel.classList.toggle("opened", !panel.open);
  requestAnimationFrame(fit);
});
