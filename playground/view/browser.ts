/** Stop with a plain message in a browser that is too old. docs/playground.md has the same list. */

const recent =
  "with" in Array.prototype &&
  "DecompressionStream" in window &&
  "OffscreenCanvas" in window &&
  "Exception" in (window.WebAssembly ?? {}) &&
  CSS.supports("color", "color-mix(in srgb, red, blue)");

if (!recent) {
  const message =
    "This browser is too old for the playground, or has WebAssembly turned off. " +
    "Use Chrome or Edge 112, Firefox 115, Safari 16.4, or a later version.";
  document.querySelector(".placeholder")?.replaceChildren(message);
  throw new Error(message);
}
