// Keeps keys out of URLs. A wallet's public key discloses all of its money, so it lives only in this
// module's memory and in request bodies. What may be a private key or a seed is not kept at all.
// A private key in hex looks like a txid, so a typed hash stays here too, until the server has found it.

const token = (pattern) => new RegExp(`(?<![0-9A-Za-z])(?:${pattern})(?![0-9A-Za-z])`, 'g');
const BASE58 = '[1-9A-HJ-NP-Za-km-z]';

const PUBLIC_KEY = token('(?:[xyzYZtuvUV]pub|[LMt]tub)[0-9A-Za-z]{20,}');
const DESCRIPTOR = /\b(?:pkh?|wpkh|sh|wsh|tr|rawtr|combo|addr|raw|(?:sorted)?multi)\(/;
/** Extended, or in the wallet import format. */
const PRIVATE_KEY = token(`(?:[xyzYZtuvUV]prv|[LMt]tpv)[0-9A-Za-z]+|[569cKLT]${BASE58}{50,51}`);
/** A mini key, a seed in hex, in codex32 or as SeedQR's digits, and seed words that have lost their spaces. */
const OTHER_SECRETS = [
  new RegExp(`^S${BASE58}{21,29}$`), /^(0x)?[0-9a-f]{128}$/i, /^ms1\w{40,}$/i, /^(\d{48}|\d{96})$/,
  /^(?=.*[g-z])[a-z]{45,}$/i, /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Hangul}]{12}/u];
/** Half of the shortest seed. */
const SEED_WORDS_MIN = 6;

/** Tells Base58 from hex and Bech32, even with a slip in them. */
const hasBothCases = (text) => /[G-Z].*[G-Z]/.test(text) && /[g-z].*[g-z]/.test(text);
const wordsIn = (text) => text.split(/[^\p{L}\p{M}\p{N}]+/u).filter((word) => /\p{L}/u.test(word));

/** "secret", "wallet" or "search". It errs towards the first, since a search that is sent cannot be taken back. */
export function kindOf(typed) {
  if (typed.match(PRIVATE_KEY)?.some(hasBothCases)) return 'secret';
  if (typed.match(PUBLIC_KEY) || DESCRIPTOR.test(typed)) return 'wallet';
  // A payment link may end in a message.
  const text = typed.trim().replace(/^(\w+:[\w/]*)\?.*/, '$1');
  const words = wordsIn(text);
  // No address in Base58 is this long, so it is some kind of key, or a part of one.
  const hasKey = words.some((word) => word.length >= 40 && hasBothCases(word));
  return hasKey || words.length >= SEED_WORDS_MIN || OTHER_SECRETS.some((form) => form.test(text)) ? 'secret' : 'search';
}

const kept = new Map();

function keep(text) {
  const id = Math.random().toString(36).slice(2, 10);
  kept.set(id, text);
  return id;
}

/** Nothing after a reload, or in another tab. */
export const keptText = (id) => kept.get(id);

/** The parameters of the address that shows a wallet, or that refuses a secret. Neither says anything of `text`. */
export const walletAddress = (text) => ({ view: 'wallet', ...(kindOf(text) === 'secret' ? { refused: 'secret' } : { wallet: keep(text) }) });

/** The same for whatever is typed into the search box. */
export function searchAddress(text) {
  if (kindOf(text) !== 'search') return walletAddress(text);
  const mayBeKey = /[0-9a-f]{32}/i.test(text) && !/^(script|bitcoin|litecoin):/i.test(text);
  return mayBeKey ? { typed: keep(text) } : { q: text || null };
}
