// Draws the page from the address and the latest answers, whenever either changes.

import { showConsole } from './console.js';
import { byId, html, isPressing, update } from './dom.js';
import { troubleInWords, troubleOf, verdictOf, watchStatus } from './health.js';
import { kindOf, searchAddress, walletAddress } from './keys.js';
import { renewAll, watching, whenAnswered } from './live.js';
import { viewed } from './parts.js';
import { address, arrive, restoreScroll, route, subject, term } from './route.js';
import { overview } from './views/overview.js';
import { result } from './views/result.js';
import { wallet } from './views/wallet.js';
import { takeWallet } from './views/wallet-form.js';

const isConsole = () => route().get('view') === 'graphql';
const hasKeyInAddress = () => kindOf(term()) !== 'search';

function viewOf(status) {
  if (isConsole()) return { title: 'GraphQL' };
  if (route().get('view') === 'wallet') return wallet(status);
  return term().trim() ? result(status) : overview(status);
}

function drawHeader(status, node, chosen) {
  const [word, tone] = verdictOf(status);
  byId('verdict').className = `badge ${tone}`;
  update(byId('verdict'), word);
  const alarm = status.outage ?? (node && troubleOf(node) && troubleInWords(node));
  byId('alarm').hidden = !alarm;
  update(byId('alarm'), alarm);
  byId('view').classList.toggle('stale', Boolean(status.outage));

  const names = new Set([...status.nodes.map(({ name }) => name), chosen].filter(Boolean));
  update(byId('node'), [...names].map((name) => html('option', { 'data-key': name, value: name }, name)));
  // Set only when it changes, so as not to undo a choice that is being made.
  if (byId('node').dataset.shown !== String(chosen)) byId('node').value = byId('node').dataset.shown = String(chosen);
  byId('home').href = address({ node: chosen });
  byId('to-wallet').href = address({ view: 'wallet', node: chosen });
  byId('to-console').href = address({ view: 'graphql', node: chosen });
}

function draw() {
  // An answer may come between a change of address and the event that tells of it.
  if (hasKeyInAddress()) return;
  const isWhole = watching(() => {
    const status = watchStatus();
    viewed.node = route().get('node') || status.nodes[0]?.name;
    const shown = viewOf(status);
    // A result of another network is drawn in another node's view, but the reader's choice stands.
    const chosen = route().get('node') || viewed.node;
    drawHeader(status, shown.node ?? status.nodes.find(({ name }) => name === viewed.node), chosen);
    document.title = [shown.title, 'Dovetail'].filter(Boolean).join(' · ');
    showConsole(isConsole(), chosen, status.outage);
    if (!isPressing()) update(byId('view'), html('div', { 'data-key': address(subject()) }, shown.content));
  });
  if (isWhole) restoreScroll();
}

let shownTerm;

function followAddress() {
  if (hasKeyInAddress()) history.replaceState(null, '', address({ ...walletAddress(term()), node: route().get('node') }));
  const isNew = arrive();
  // What is being typed outlasts a change of node or of page.
  if (term() !== shownTerm) byId('term').value = shownTerm = term();
  delete byId('node').dataset.shown;
  draw();
  return isNew;
}

function go(parameters) {
  if (address(parameters) === location.hash) renewAll();
  else location.hash = address(parameters);
}

const goWithNode = (parameters) => go({ ...parameters, node: byId('node').value || null });

function search(text) {
  if (kindOf(text) !== 'search') byId('term').value = '';
  goWithNode(searchAddress(text.trim()));
}

byId('search').addEventListener('submit', (event) => {
  event.preventDefault();
  search(byId('term').value);
});
// The box would join the lines of an export, and so turn them all into its first comment.
byId('term').addEventListener('paste', (event) => {
  const text = event.clipboardData.getData('text');
  if (!text.trim().includes('\n') || kindOf(text) !== 'wallet') return;
  event.preventDefault();
  search(text);
});
byId('view').addEventListener('submit', async (event) => {
  event.preventDefault();
  const parameters = await takeWallet(event.target);
  if (parameters) goWithNode(parameters);
});
byId('node').addEventListener('change', () => goWithNode(subject()));
byId('skip').addEventListener('click', () => byId('main').focus());

addEventListener('hashchange', () => {
  const keepsFocus = document.activeElement.closest('#node, #console');
  if (followAddress() && !keepsFocus) byId('main').focus({ preventScroll: true });
});

addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.ctrlKey || event.metaKey || event.target.closest('input, textarea')) return;
  event.preventDefault();
  byId('term').focus();
  byId('term').select();
});

byId('view').addEventListener('click', async ({ target }) => {
  // A selection would hold the page that is being left.
  if (target.closest('.pager a')) getSelection().removeAllRanges();
  if (!target.dataset.copy) return;
  await navigator.clipboard.writeText(target.dataset.copy);
  target.textContent = 'Copied';
});

function applyTheme() {
  document.documentElement.dataset.theme = byId('theme').value = localStorage.getItem('theme') ?? '';
}
byId('theme').addEventListener('change', () => {
  localStorage.setItem('theme', byId('theme').value);
  applyTheme();
});

/** Reached by a name or through a proxy, this page counts as another site until the server lists it. */
async function showIfForbidden() {
  const reply = await fetch('v1/graphql', { method: 'POST', body: '{"query": "{ __typename }"}' });
  if (reply.status !== 403) return;
  byId('forbidden').textContent = `Parts of this page cannot work yet: ${(await reply.json()).errors[0].message}`;
  byId('forbidden').hidden = false;
}

// The status says so if the server is not answering.
showIfForbidden().catch(() => {});
applyTheme();
whenAnswered(draw);
followAddress();
