/** Check a reader's answer against the checksums that theme/problems.py wrote. */

const NUMBER = String.raw`[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?`;
const ANSWER = new RegExp(`^(${NUMBER}) *(?:/ *(${NUMBER}))? *(%)?$`, "i");

/** Read 0.25, 1/4, 25% or 2.5e-1. Anything else gives NaN. */
function read(text: string): number {
  // A Chinese keyboard may give full-width digits, and a full stop of its own.
  const plain = text.normalize("NFKC").trim().replaceAll("−", "-").replaceAll("。", ".");
  const ungrouped = /^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(plain)
    ? plain.replaceAll(",", "")
    : plain;
  const [, top, bottom = 1, percent] = ANSWER.exec(ungrouped) ?? [];
  return Number(top) / Number(bottom) / (percent ? 100 : 1);
}

/** The CRC-32 of a number's three significant digits. */
function checksum(number: number): number {
  let sum = ~0;
  for (const character of number.toExponential(2)) {
    sum ^= character.charCodeAt(0);
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return ~sum >>> 0;
}

function judge(text: string, accepted: number[]): [verdict: string, message: string] {
  const number = read(text);
  if (!Number.isFinite(number)) return ["unread", "Type a number, such as 0.25, 1/4 or 25%."];
  const isRight = (guess: number) => accepted.includes(checksum(guess));
  if (isRight(number)) return ["right", "Correct."];
  const lastDigit = 10 ** (Math.floor(Math.log10(Math.abs(number))) - 2);
  return [-5, -4, -3, -2, -1, 1, 2, 3, 4, 5].some((k) => isRight(number + k * lastDigit))
    ? ["wrong", "Close. Keep more digits in each step, and give three."]
    : ["wrong", "Not correct. Try again."];
}

export function startProblems(): void {
  for (const form of document.querySelectorAll<HTMLFormElement>("form.check")) {
    const [input, status] = [form.querySelector("input"), form.querySelector("[role=status]")];
    if (!input || !status) continue;
    const accepted = (form.dataset.accepted ?? "").split(" ").map(Number);
    const hint = status.textContent;
    form.onsubmit = (event) => {
      event.preventDefault();
      [form.dataset.verdict, status.textContent] = judge(input.value, accepted);
    };
    input.oninput = () => {
      if (form.dataset.verdict) [form.dataset.verdict, status.textContent] = ["", hint];
    };
    form.hidden = false;
  }
}
