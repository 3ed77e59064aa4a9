// Builds elements, and brings the page up to date without disturbing its reader.
// Everything from a node or the chain enters the page through `html` and `svg`, and so only as text.

export const byId = (id) => document.getElementById(id);

const isShown = (part) => part !== false && part !== null && part !== undefined && part !== '';
const flatten = (children) => children.flat(Infinity).filter(isShown);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (isShown(value)) element.setAttribute(name, value);
  }
  element.append(...flatten(children));
  return element;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) => (
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children));

/** How long a list stands still after the pointer has moved over it. */
const AIMING_MS = 2500;
const pointer = { isDown: false, over: null, movedAt: 0 };

for (const type of ['pointerdown', 'pointermove', 'pointerup', 'pointercancel']) {
  addEventListener(type, ({ target, buttons }) => Object.assign(pointer, {
    // A menu that opens on the press keeps the release to itself.
    isDown: buttons === 1 && !target.closest?.('select'),
    over: target,
    movedAt: performance.now(),
  }));
}
for (const type of ['blur', 'contextmenu']) addEventListener(type, () => { pointer.isDown = false; });

/** A click is lost if its target moves between the press and the release. */
export const isPressing = () => pointer.isDown;

function holdsSelection(element) {
  const selection = getSelection();
  if (selection.isCollapsed || !selection.containsNode(element, true)) return false;
  // A triple click ends at the very start of the next element, where it selects nothing.
  const inside = selection.getRangeAt(0).cloneRange();
  if (!element.contains(inside.startContainer)) inside.setStartBefore(element);
  if (!element.contains(inside.endContainer)) inside.setEndAfter(element);
  return String(inside) !== '';
}

export const wouldSpoilSelection = (element, newText) => holdsSelection(element) && element.textContent !== newText;

/** Each is held as a whole, so that a value is never part old and part new. */
const STATEMENTS = 'dl > div, td, .tip, p:not(.subject)';

const keyOf = (node) => `${node.nodeName} ${node.dataset?.key ?? ''}`;

/** Whether a list's new rows would move what is being aimed at, or drop what is selected or focused. */
function listMustWait(list, wanted) {
  if (list.dataset.list !== wanted.dataset.list) return false;
  const rowsOf = (element) => [...element.querySelectorAll('tr[data-key]')];
  const keys = rowsOf(wanted).map(keyOf);
  const rows = rowsOf(list);
  if (rows.length === 0 || String(rows.map(keyOf)) === String(keys)) return false;
  if (list.contains(pointer.over) && performance.now() - pointer.movedAt < AIMING_MS) return true;
  return rows.some((row) => !keys.includes(keyOf(row)) && (holdsSelection(row) || row.contains(document.activeElement)));
}

function mustWait(shown, wanted) {
  if (shown.dataset.list) return listMustWait(shown, wanted);
  return shown.matches(STATEMENTS) && wouldSpoilSelection(shown, wanted.textContent);
}

function morph(shown, wanted) {
  if (shown.nodeType === Node.TEXT_NODE) {
    if (shown.data !== wanted.data) shown.data = wanted.data;
    return;
  }
  // The style sheet tells the reader that it is held.
  if (shown.toggleAttribute('data-held', mustWait(shown, wanted))) return;
  for (const name of shown.getAttributeNames()) {
    // Whether a <details> is open is the reader's choice.
    if (name !== 'open' && !wanted.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  morphChildren(shown, [...wanted.childNodes]);
}

function morphChildren(parent, wanted) {
  const spare = Map.groupBy(parent.childNodes, keyOf);
  const kept = wanted.map((child) => spare.get(keyOf(child))?.shift());
  // Removed first, so that those that stay need not move: moving a node blurs it.
  for (const child of [...spare.values()].flat()) child.remove();
  let next = parent.firstChild;
  wanted.forEach((child, i) => {
    const placed = kept[i] ?? child;
    if (placed === next) next = next.nextSibling;
    else parent.insertBefore(placed, next);
    if (kept[i]) morph(kept[i], child);
  });
}

/** Gives `parent` these children, keeping each one it has that matches by tag and `data-key`. */
export const update = (parent, ...children) => morphChildren(parent, [...html('div', {}, children).childNodes]);

/** Scrolls until the start of `element` is under the header, unless it is well in view already. */
export function reveal(element) {
  const headingRoom = 44;
  const highest = document.querySelector('header').getBoundingClientRect().bottom;
  const { top, bottom } = element.getBoundingClientRect();
  if (top < highest || (top > innerHeight / 2 && bottom > innerHeight)) scrollBy(0, top - highest - headingRoom);
}
