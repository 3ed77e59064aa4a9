// Numbers and times as text. Amounts are BigInts or decimal strings, and are never rounded.

export const count = (number) => BigInt(number).toLocaleString('en');
export const counted = (number, noun) => `${count(number)} ${noun}${BigInt(number) === 1n ? '' : 's'}`;
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}${text.endsWith('.') ? '' : '.'}`;
export const shorten = (text) => (text.length > 20 ? `${text.slice(0, 8)}…${text.slice(-8)}` : text);
export const heightRange = (first, last) => (first === last ? count(first) : `${count(first)} to ${count(last)}`);

export function coins(satoshis) {
  const amount = BigInt(satoshis);
  const magnitude = amount < 0n ? -amount : amount;
  const fraction = String(magnitude % 100_000_000n).padStart(8, '0');
  return `${amount < 0n ? '−' : ''}${count(magnitude / 100_000_000n)}.${fraction}`;
}

/** The unit that suits this many bytes, and how many it stands for. `byte` may be "vB". */
export function sizeUnit(bytes, byte = 'B') {
  const step = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return [['', 'k', 'M', 'G', 'T'][step] + byte, 1000 ** step];
}

export function size(bytes, byte) {
  const [unit, scale] = sizeUnit(bytes, byte);
  return `${(bytes / scale).toFixed(scale > 1 ? 1 : 0)} ${unit}`;
}

export function duration(seconds) {
  const units = [['years', 31_557_600], ['days', 86_400], ['h', 3_600], ['min', 60]];
  const [unit, length] = units.find((each) => seconds >= 2 * each[1]) ?? ['s', 1];
  return `${Math.round(seconds / length)} ${unit}`;
}

/** A miner's clock may run ahead of the reader's. */
export function age(timestamp) {
  const seconds = Date.now() / 1000 - timestamp;
  return seconds < -60 ? `in ${duration(-seconds)}` : `${duration(Math.max(0, seconds))} ago`;
}

export const utc = (timestamp) => `${new Date(timestamp * 1000).toISOString().slice(0, 19).replace('T', ' ')} UTC`;
export const feeRate = (rate) => rate.toLocaleString('en', { maximumFractionDigits: 2 });
/** Bitcoin Cash has no witnesses, so its bytes are plain. */
export const hasWitnesses = (coin) => coin !== 'BCH';
export const feeByte = (coin) => (hasWitnesses(coin) ? 'vB' : 'B');
export const rateUnit = (coin) => `sat/${feeByte(coin)}`;
export const percent = (part, whole) => `${(100 * Math.min(1, Math.max(0, part / whole))).toFixed(3)}%`;
