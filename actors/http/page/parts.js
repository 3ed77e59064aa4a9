// The pieces that views are made of.

import { html } from './dom.js';
import { coins, count, counted } from './format.js';
import { address, listStart, marked, PAGE_LENGTH, startingAt, usualStart } from './route.js';

/** The node whose view is being drawn. Links stay with it, and amounts are in its coin. */
export const viewed = { node: null, coin: '' };

export const quiet = (...content) => html('span', { class: 'quiet' }, content);
export const code = (text) => html('code', {}, text);
export const badge = (text, tone = '') => html('span', { class: `badge ${tone}` }, text);
export const notice = (tone, ...content) => html('p', { class: `notice ${tone}`, 'data-key': tone }, content);
export const joined = (parts) => parts.filter(Boolean).flatMap((part, i) => (i > 0 ? [' · ', part] : [part]));

export const link = (parameters, ...content) => (
  html('a', { href: address({ ...parameters, node: parameters.node ?? viewed.node }) }, content));

/** Whole in the page, so that it can be found and copied, and cut to fit by the style sheet. */
const cut = (text, side = 'end', shown = text) => html('code', { class: `cut ${side}`, title: text }, html('bdi', {}, shown));

/** `part` may point at an `input` or an `output`. */
export const transactionLink = (txid, part) => link({ tx: txid, ...part }, cut(txid));
/** A block's hash starts with zeros. */
export const blockLink = (hash, node) => link({ q: hash, node }, cut(hash, 'start'));
export const tokenLink = (category) => link({ token: category }, cut(category));
export const heightLink = (height) => (height === null ? badge('mempool', 'warn') : link({ q: height }, count(height)));

/** Whom an output pays. An address that holds tokens is given in its token-aware form. */
export function recipient(row, holdsTokens = Boolean(row.token_category)) {
  const text = (holdsTokens && row.token_address) || row.address;
  if (text) {
    const body = text.indexOf(':') + 1;
    return link({ q: text }, cut(text, 'end', [html('span', { class: 'prefix' }, text.slice(0, body)), text.slice(body)]));
  }
  return link({ q: `script:${row.locking_bytecode}` }, cut((row.script_text ?? row.locking_bytecode) || 'an empty script'));
}

export function amount(satoshis, { unit = true, signed = false } = {}) {
  const [, digits, zeros] = coins(satoshis).match(/^(.*\.\d+?)(0*)$/);
  const isGain = signed && BigInt(satoshis) > 0n;
  return html('span', { class: isGain ? 'amount gain' : 'amount', title: counted(satoshis, 'satoshi') },
    isGain && '+', digits, zeros && html('span', { class: 'zeros' }, zeros), unit && ` ${viewed.coin}`);
}

export function tokensIn(output) {
  if (!output.token_category) return null;
  const { fungible_token_amount: units, nonfungible_token_capability: capability } = output;
  const commitment = output.nonfungible_token_commitment;
  return html('div', { class: 'line' },
    BigInt(units) > 0n && badge(counted(units, 'token'), 'token'),
    capability && badge(`${capability === 'none' ? 'immutable' : capability} NFT`, 'token'),
    commitment && cut(commitment), quiet('of'), tokenLink(output.token_category));
}

export const section = (key, title, aside, ...content) => html('section', { 'data-key': key, id: key },
  html('div', { class: 'heading' }, html('h2', {}, title), aside), content);

export const legend = (entries) => html('span', { class: 'legend' }, Object.entries(entries).filter(([, text]) => text)
  .map(([kind, text]) => html('span', {}, html('i', { class: kind }), text)));

/** What a reader came for: `[label, value, remark]`. */
export const figures = (...entries) => html('dl', { class: 'figures' }, entries.filter(Boolean).map(
  ([label, value, remark]) => html('div', { 'data-key': label },
    html('dt', {}, label), html('dd', {}, value), remark && html('dd', { class: 'quiet' }, remark))));

export const facts = (...entries) => html('dl', { class: 'facts' }, entries.filter(Boolean).map(
  ([label, ...value]) => html('div', { 'data-key': label }, html('dt', {}, label), html('dd', {}, value))));

export const copyable = (text) => html('p', { class: 'subject' }, code(text),
  navigator.clipboard && html('button', { type: 'button', 'data-copy': text }, 'Copy'));

/**
 * `columns` maps each heading to its classes: "wide" takes the spare width, "number" is set right, and
 * "extra" is left out on a phone. A row is a key and then its cells. The table of a `list` may be
 * held still while it is in use.
 */
export function table(list, columns, rows) {
  const classes = Object.values(columns);
  const head = Object.keys(columns).map((text, i) => html('th', { class: classes[i], scope: 'col' }, text));
  const body = rows.map(([key, ...cells]) => html('tr', { 'data-key': key, 'aria-current': key === marked(list) && 'true' },
    cells.map((cell, i) => html('td', { class: classes[i] }, cell))));
  return html('div', { class: 'list', 'data-list': list && `${list} ${listStart(list)}` },
    html('table', {}, html('thead', {}, html('tr', {}, head)), html('tbody', {}, body)));
}

/** `starts` maps each link's text to where it starts the list. Those that lead nowhere stay, so that focus is not lost. */
export function pageLinks(list, place, start, starts) {
  const step = ([text, target]) => html('a', { href: startingAt(list, target), 'aria-disabled': target === start && 'true' }, text);
  return html('nav', { class: 'pager', 'aria-label': `Pages of ${list.replaceAll('_', ' ')}` },
    quiet(place), Object.entries(starts).map(step));
}

/** Links through a list of `total` entries. */
export function pager(list, total, length = PAGE_LENGTH) {
  const start = listStart(list);
  if (total <= length && start === 0) return null;
  const last = Math.max(0, Math.ceil(total / length) - 1) * length;
  const at = (target) => (target === usualStart(list) ? null : target);
  const within = (target) => at(Math.min(last, Math.max(0, target)));
  const place = start < total ? `${count(start + 1)}–${count(Math.min(total, start + length))}` : 'Past the end';
  return pageLinks(list, `${place} of ${count(total)}`, at(start),
    { First: at(0), Previous: within(start - length), Next: within(start + length), Last: at(last) });
}

/** What a feed has to say besides its value. */
export function feedNotice(feed) {
  if (feed.isLoading) return html('p', { class: 'quiet' }, 'Loading…');
  const problem = feed.refusal ?? feed.failure;
  return problem && notice('warn', `${feed.value ? 'Not up to date' : 'Not shown'}: ${problem}.`);
}
