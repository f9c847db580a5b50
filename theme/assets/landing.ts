/** A search leads to the top of a section. A Chinese term may stand far below, so go on to it. */

export async function showSoughtTerm(): Promise<void> {
  const term = new URLSearchParams(location.search).get("h")?.match(/\p{sc=Han}+/u)?.[0];
  const [visit] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  // On coming back, the reader expects the place that they left.
  if (!term || visit?.type !== "navigate") return;
  const section = document.querySelector(":target") ?? document.body;
  const below = [...document.querySelectorAll("article [lang=zh]")].filter(
    (each) => section.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  const found =
    below.find((each) => each.textContent.split(/[，、]/).includes(term)) ??
    below.find((each) => each.textContent.includes(term));
  if (!found) return;
  for (const panel of document.querySelectorAll("details")) panel.open ||= panel.contains(found);
  await document.fonts.ready;
  requestAnimationFrame(() => found.scrollIntoView({ block: "center" }));
}
