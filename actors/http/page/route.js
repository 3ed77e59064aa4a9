// The address bar holds what is shown, in whose view, and where each list starts.

import { reveal } from './dom.js';
import { keptText } from './keys.js';

/** As many entries as the server gives of a list at once. */
export const PAGE_LENGTH = 25;

export const route = () => new URLSearchParams(location.hash.slice(1));

/** What is searched for, however the address says it. */
export const term = () => route().get('tx') ?? route().get('token') ?? route().get('q') ?? keptText(route().get('typed')) ?? '';

const PAGING = 'from.';
const isPaging = (key) => key.startsWith(PAGING);

export function address(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value !== null && value !== undefined);
  return `#${String(new URLSearchParams(given)).replaceAll('%3A', ':')}`;
}

/** This address with some parameters changed, or removed by null. */
export const changed = (changes) => address({ ...Object.fromEntries(route()), ...changes });

/** The parameters that say what is shown, without those that page through it. */
export const subject = () => Object.fromEntries([...route()].filter(([key]) => !isPaging(key)));
export const paging = () => Object.fromEntries([...route()].filter(([key]) => isPaging(key)));

const wholeNumber = (text) => (/^\d{1,9}$/.test(text) ? Number(text) : null);

/** The index that the address points at among a transaction's inputs or outputs, or null. */
export function marked(list) {
  if (list === 'inputs') return wholeNumber(route().get('input'));
  if (list !== 'outputs') return null;
  return wholeNumber(route().get('output') ?? term().trim().match(/[0-9a-f]{64}['"]?:(\d+)$/i)?.[1]);
}

/** Null if the address leaves that to the list. */
export const givenStart = (list) => wholeNumber(route().get(PAGING + list));
/** Where a list starts then: on the page of its marked entry. */
export const usualStart = (list) => Math.floor((marked(list) ?? 0) / PAGE_LENGTH) * PAGE_LENGTH;
export const listStart = (list) => givenStart(list) ?? usualStart(list);
export const startingAt = (list, start) => changed({ [PAGING + list]: start });

// Each entry of the history has an id, under which its scroll position is kept.

let entry;
let shown = {};
/** How to scroll once the content is there; null when that is done. */
let awaitedScroll = null;

function showMarked() {
  scrollTo(0, 0);
  const row = document.querySelector('tr[aria-current]');
  if (row) reveal(row);
}

function showTurnedList(before) {
  const turned = Object.keys({ ...before, ...paging() }).find((key) => before[key] !== paging()[key]);
  const list = [...document.querySelectorAll('[data-list]')]
    .find(({ dataset }) => (PAGING + dataset.list).startsWith(`${turned} `));
  if (list) reveal(list);
}

/** Call when the address has changed. Returns whether it shows something else than before. */
export function arrive() {
  const before = shown;
  shown = { subject: address(subject()), paging: paging() };
  const isNew = before.subject !== shown.subject;
  if (!history.state) history.replaceState({ entry: `scroll ${Math.random()}` }, '');
  entry = history.state.entry;
  const kept = sessionStorage.getItem(entry);
  if (kept !== null) awaitedScroll = () => scrollTo(0, Number(kept));
  else awaitedScroll = isNew ? showMarked : () => showTurnedList(before.paging);
  return isNew;
}

/** Gives an address to what the page shows already, and so leaves the scroll position alone. */
export function record(parameters, { replaces = false } = {}) {
  if (address(parameters) === location.hash) return;
  history[replaces ? 'replaceState' : 'pushState'](null, '', address(parameters));
  arrive();
  awaitedScroll = null;
}

function keepScroll() {
  if (awaitedScroll === null && history.state?.entry === entry) sessionStorage.setItem(entry, scrollY);
}

export function restoreScroll() {
  if (!awaitedScroll) return;
  awaitedScroll();
  awaitedScroll = null;
  keepScroll();
}

history.scrollRestoration = 'manual';
addEventListener('scroll', keepScroll);
for (const takeOver of ['wheel', 'touchmove']) {
  addEventListener(takeOver, () => { awaitedScroll = null; }, { passive: true });
}
