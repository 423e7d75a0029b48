// Numbers and times as people should read them.

/** Never 0% or 100% for anything but exactly that. The service's `wording.py` gives the same. */
export function percent(probability) {
  if (probability === 0 || probability === 1) return `${probability * 100}%`;
  if (probability < 1e-6) return "<0.0001%";
  if (probability < 0.001) return `${Number((probability * 100).toPrecision(2))}%`;
  const texts = [1, 2, 3, 4].map((places) => (probability * 100).toFixed(places));
  return `${texts.find((text) => !text.startsWith("100")) ?? ">99.9999"}%`;
}

/** For one that somebody chose, such as a threshold. */
export const exactPercent = (probability) =>
  probability.toLocaleString("en", { style: "percent", maximumSignificantDigits: 17 });

/** A change in a probability, in percentage points. */
export function points(change) {
  if (Math.abs(change) < 1e-12) return "0";
  const size = Math.abs(change) * 100;
  const small = size.toLocaleString("en", { maximumSignificantDigits: 2 });
  return (change < 0 ? "-" : "+") + (size >= 0.01 ? size.toFixed(2) : small);
}

/** A float rounds to 1 long before its rivals reach 0; only they can tell if it is certain. */
export function chance(distribution, state) {
  const possible = Object.values(distribution).filter((each) => each > 0).length;
  const probability = distribution[state];
  return percent(
    possible === 1 ? Math.ceil(Math.min(probability, 1)) : Math.min(probability, 1 - 1e-15),
  );
}

export const amount = (value) => value.toLocaleString("en", { maximumSignificantDigits: 12 });

export function figure(value) {
  const isExtreme = value !== 0 && (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e9);
  const text = isExtreme
    ? value.toExponential(1)
    : value.toLocaleString("en", { maximumSignificantDigits: 3 });
  return text.replace(/^-/, "−");
}

/** A ratio of 1 or more, from its log10: it may be too large for a number. */
export function times(log10) {
  const [mantissa, carry] = (10 ** (log10 % 1)).toExponential(log10 < 6 ? 2 : 1).split("e");
  const exponent = Math.floor(log10) + Number(carry);
  return exponent < 6 ? figure(mantissa * 10 ** exponent) : `${Number(mantissa)} × 10^${exponent}`;
}

export const count = (number, one, many = `${one}s`) =>
  `${amount(number)} ${number === 1 ? one : many}`;

const TIME = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const EXACT_TIME = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "long" });
export const time = (stamp) => TIME.format(new Date(stamp));
export const exactTime = (stamp) => EXACT_TIME.format(new Date(stamp));

/** `information-gain` as `Information gain`. */
export const words = (name) => name[0].toUpperCase() + name.slice(1).replace(/[-_.]/g, " ");

/** The first few, and how many more. */
export function some(texts, most = 5) {
  const more = texts.length - most;
  return texts.slice(0, most).join("; ") + (more > 0 ? ` and ${amount(more)} more` : "");
}

/** A time as a `datetime-local` control holds it. */
export function localStamp(stamp) {
  const moment = new Date(stamp);
  return new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
