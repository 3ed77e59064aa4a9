// The GraphQL console. A query in the address is shown but never run unasked: it could be a mutation.

import { byId, html, reveal, update, wouldSpoilSelection } from './dom.js';
import { EXAMPLES, variablesFor } from './examples.js';
import { count, counted, size } from './format.js';
import { parseExactly, pretty } from './json.js';
import { record, route } from './route.js';
import { subscribe } from './subscription.js';

const ENDPOINT = new URL('v1/graphql', location.href).href;
const SHOWN_CHARACTERS_MAX = 300_000;
const PATIENCE_MS = 30_000;

let running = new AbortController();
/** The query and variables of the address that the editor was last filled from. */
let loaded;
/** The node that the editor's variables are meant for. */
let node;
/** The example whose variables the page chose, until either is edited. */
let example;
let latest = { outcome: 'Response', text: '' };
let isServerSilent = false;

const inAddress = () => JSON.stringify([route().get('query'), route().get('variables')]);
const inEditor = () => ({ query: byId('query').value, variables: byId('variables').value });

// What is typed and not yet run is kept for this tab, under the address that it started from.
const draftKey = () => `draft ${loaded}`;
const keepDraft = () => sessionStorage.setItem(draftKey(), JSON.stringify({ ...inEditor(), node }));

function drawResponse() {
  const isHeld = byId('response').toggleAttribute('data-held', wouldSpoilSelection(byId('response'), latest.text));
  if (!isHeld) update(byId('response'), latest.text);
  let [outcome, tone] = [latest.outcome, latest.isBad ? 'bad' : ''];
  if (latest.isLive && isHeld) [outcome, tone] = ['Held while it is selected: a newer result is waiting', 'warn'];
  if (latest.isLive && isServerSilent) [outcome, tone] = ['Not live: Dovetail is not answering', 'bad'];
  update(byId('outcome'), outcome);
  byId('outcome').className = tone;
}

function textOf(response) {
  const text = pretty(response);
  const rest = text.length - SHOWN_CHARACTERS_MAX;
  return rest > 0 ? `${text.slice(0, SHOWN_CHARACTERS_MAX)}\n… and ${count(rest)} more characters` : text;
}

/** Without a `response`, the last one stays. */
function report(outcome, { response, isBad = Boolean(response?.errors), isLive = false } = {}) {
  latest = { outcome, isBad, isLive, text: response ? textOf(response) : latest.text };
  drawResponse();
}

function stop() {
  running.abort();
  running = new AbortController();
  byId('stop').hidden = true;
}

function startOver(outcome) {
  stop();
  latest.text = '';
  byId('response').replaceChildren();
  report(outcome);
}

async function post(request, signal) {
  const began = performance.now();
  try {
    const patient = AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]);
    const text = await (await fetch(ENDPOINT, { method: 'POST', body: JSON.stringify(request), signal: patient })).text();
    const response = parseExactly(text);
    const took = `${count(Math.round(performance.now() - began))} ms`;
    report(response.errors ? `Refused in ${took}` : `${size(text.length)} in ${took}`, { response });
  } catch {
    if (!signal.aborted) report('Dovetail is not answering', { isBad: true });
  }
  if (!signal.aborted) stop();
}

function follow(request, signal) {
  let results = 0;
  subscribe(ENDPOINT, request, signal, {
    next: (response) => report(`Live: ${counted(++results, 'result')} so far`, { response, isLive: true }),
    lost: () => report('Not live: the connection is lost. Trying again…', { isBad: true }),
    ended(errors) {
      report(errors ? 'Refused' : 'Ended', { response: errors && { errors } });
      stop();
    },
  });
}

function run(navigation) {
  const { query, variables } = inEditor();
  startOver('Running…');
  record({ view: 'graphql', node, query, variables }, navigation);
  loaded = inAddress();
  sessionStorage.removeItem(draftKey());
  reveal(byId('response'));
  let request;
  try {
    request = { query, variables: parseExactly(variables.trim() || '{}') };
  } catch (problem) {
    report(`The variables are not JSON: ${problem.message}`, { isBad: true });
    return;
  }
  byId('stop').hidden = false;
  const isSubscription = /(^|\})\s*subscription\s*\w*\s*[({]/.test(query.replaceAll(/#.*/g, ''));
  (isSubscription ? follow : post)(request, running.signal);
}

async function runExample(query, navigation) {
  startOver('Looking for values to ask about…');
  example = query;
  const { signal } = running;
  const variables = await variablesFor(query, node);
  if (signal.aborted) return;
  byId('query').value = query;
  byId('variables').value = pretty(variables);
  run(navigation);
}

/** Nothing if they are not JSON, which a run will tell. */
function typedVariables() {
  try {
    return parseExactly(byId('variables').value);
  } catch {
    return undefined;
  }
}

/** An example is asked again of the new node. Of the reader's own query, only the variable `node` changes. */
function changeNode(chosen) {
  node = chosen;
  const variables = typedVariables();
  if (example) {
    runExample(example, { replaces: true });
  } else if (typeof variables?.node === 'string') {
    byId('variables').value = pretty({ ...variables, node });
    keepDraft();
    startOver('Response');
  }
}

function fillEditor(chosen) {
  const draft = JSON.parse(sessionStorage.getItem(draftKey())) ?? {
    query: route().get('query') ?? EXAMPLES['Newest blocks'],
    variables: route().get('variables') ?? (route().has('query') ? '' : pretty({ node: chosen })),
    node: chosen,
  };
  byId('query').value = draft.query;
  byId('variables').value = draft.variables;
  node = draft.node;
  example = undefined;
  startOver('Response');
}

export function showConsole(isShown, chosen, outage) {
  byId('console').hidden = !isShown;
  isServerSilent = Boolean(outage);
  // The first example needs a node's name.
  const wanted = isShown && (chosen || route().has('query')) ? inAddress() : undefined;
  if (wanted !== loaded) {
    loaded = wanted;
    fillEditor(chosen);
  }
  // A link that names no node is drawn before the status has told of the first.
  node ??= chosen;
  if (loaded && chosen && chosen !== node) changeNode(chosen);
  drawResponse();
}

byId('endpoint').textContent = ENDPOINT;
update(byId('examples'), Object.keys(EXAMPLES).map((name) => html('button', { type: 'button' }, name)));
byId('examples').addEventListener('click', ({ target }) => {
  if (target.matches('button')) runExample(EXAMPLES[target.textContent]);
});
byId('editor').addEventListener('input', () => {
  example = undefined;
  keepDraft();
});
byId('editor').addEventListener('submit', (event) => {
  event.preventDefault();
  // The query now has an address of its own, and Back should show the one before.
  sessionStorage.removeItem(draftKey());
  run();
});
byId('editor').addEventListener('keydown', (event) => {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) byId('editor').requestSubmit();
});
byId('stop').addEventListener('click', () => {
  stop();
  report('Stopped');
});
