/** Numbers as text. They are rounded, but never to 0 or 1. */

/** Closer to 1 than this, a number is written as its distance from 1. */
const NEAR_ONE = 1e-6;
/** Closer than this, the distance is only the rounding of arithmetic. */
const ROUNDING = 1e-14;

/** `digits`, or as many more as tell a number just below 1 from 1. */
export function digitsFor(value: number, digits: number): number {
  const gap = 1 - Math.abs(value);
  while (gap > ROUNDING && Math.abs(Number(value.toPrecision(digits))) === 1) digits++;
  return digits;
}

/** Four significant digits. The engine sends null for a number that is not finite. */
export function formatNumber(value: number | null, digits = 4): string {
  if (value === null) return "∞";
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (ROUNDING < 1 - value && 1 - value < NEAR_ONE) return belowOne(1 - value);
  if (size < 1e-4 || size >= 1e7) return withMinus(value.toExponential(digits - 2));
  if (size >= 10 ** digits - 1) return withMinus(value.toFixed(0));
  return withMinus(value.toPrecision(digitsFor(value, digits)));
}

/** One of several shares of 1. The others say how far from 1 it is, when it cannot itself. */
export function formatShare(shares: number[], index: number): string {
  const rest = shares.reduce((sum, share, i) => (i === index ? sum : sum + share), 0);
  return 0 < rest && rest < NEAR_ONE ? belowOne(rest) : formatNumber(shares[index] ?? 0, 3);
}

/** As few digits as an axis needs. */
export function formatTick(value: number): string {
  const rounded = Number(value.toPrecision(15));
  const [plain, power] = [String(rounded), rounded.toExponential()];
  return withMinus(plain.length <= power.length + 3 ? plain : power);
}

function belowOne(gap: number): string {
  return withMinus(`1-${gap.toExponential(0)}`);
}

function withMinus(text: string): string {
  return text.replaceAll("-", "−");
}
