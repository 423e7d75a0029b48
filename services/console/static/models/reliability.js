// The fields for how reliable a source is, in a model or in one case.

import { h } from "../lib/dom.js";
import { input } from "../ui/forms.js";
import { byState, textsOf } from "./cells.js";

export const HOW = "Like 80%, 0.8, 4 in 5 or “likely”.";
export const ANY_CLAIM = { states: ["true", "false"], positive: "true" };

/** For one indicator: the `fields`, holding any `rates`, and how to `read` them. */
export function reliability({ states, positive }, { required = false, rates = {} } = {}) {
  const field = (name, said, real, value) =>
    input(`Says ${said} when it is ${real}`, name, { required, value });
  if (states.length === 2 && positive && !rates.says) {
    const other = states.find((state) => state !== positive);
    return {
      fields: h(
        "div.pair",
        field("true_positive", positive, positive, rates.true_positive),
        field("false_positive", positive, other, rates.false_positive),
      ),
      read({ true_positive, false_positive }) {
        if (!true_positive !== !false_positive) throw new Error("Give both numbers, or neither.");
        return true_positive && { true_positive, false_positive };
      },
    };
  }
  const rowsOf = (values) =>
    states.map((real, row) => [
      real,
      states.map((_, column) => values[`says-${row}-${column}`] ?? ""),
    ]);
  const fieldsOf = (real, row) => {
    const texts = textsOf(byState(rates.says ?? {}, real), states);
    return states.map((said, column) => field(`says-${row}-${column}`, said, real, texts[column]));
  };
  return {
    fields: h("div.pair", states.map(fieldsOf)),
    read: (values) =>
      rowsOf(values).some(([, row]) => row.some(Boolean)) && {
        says: Object.fromEntries(rowsOf(values)),
      },
  };
}
