// JSON.parse rounds whole numbers past 2^53, and token amounts go to 2^63.

const isRounded = (value) => typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;

/** `keep` is given the digits of each such number. By default they are kept for JSON.stringify to write again. */
export const parseExactly = (text, keep = JSON.rawJSON) => (
  JSON.parse(text, (key, value, context) => (isRounded(value) ? keep(context.source) : value)));

export const pretty = (value) => JSON.stringify(value, null, 2);
