// What all search results share: whose view they are, and how far it can be trusted.

import { html } from '../dom.js';
import { count, heightRange, sentence } from '../format.js';
import { curesFor, isFilling, troubleOf } from '../health.js';
import { watch } from '../live.js';
import { badge, copyable, feedNotice, link, notice, quiet, viewed } from '../parts.js';
import { address, listStart, route, subject, term } from '../route.js';
import { account } from './address.js';
import { block } from './block.js';
import { absentToken, token } from './token.js';
import { transaction } from './transaction.js';

const KINDS = { token, absent_token: absentToken, transaction, block, address: account };
const RANGES_TOLD_MAX = 3;

/** The status knows why blocks are missing, but only of a node that is followed. */
function missingBlocks(view, node, consequence) {
  const ranges = view.missing.slice(0, RANGES_TOLD_MAX).map((range) => heightRange(range.first_height, range.last_height));
  if (view.missing.length > RANGES_TOLD_MAX) ranges.push(`${count(view.missing.length - RANGES_TOLD_MAX)} more runs`);
  const cures = node.gaps ? curesFor(node) : [];
  return html('p', { class: 'notice warn', id: 'partial', 'data-key': 'partial' },
    html('strong', {}, 'Blocks are missing'), cures.length === 0 && ranges.length > 0 && ` (${ranges.join(', ')})`,
    `, so ${consequence}. ${cures.join(' ')}`, node.gaps && isFilling(node) && ' The sync is still under way.');
}

function elsewhere(asked, view, status) {
  const isForeign = status.nodes.some(({ name, network }) => name === asked && network !== view.network);
  const reason = isForeign ? `This is of ${view.network}, which ${asked} is not on` : `${asked} does not have this`;
  return notice('info', `${reason}, so it is shown in the view of ${view.node_name}.`);
}

const searching = () => ({ title: 'Searching', content: html('section', {}, html('h1', {}, 'Searching…')) });

function nothing(feed) {
  if (feed.isLoading) return searching();
  const title = feed.refusal ? 'Nothing found' : 'No answer';
  // What was typed is in the box already, and may be a mistyped key.
  const problem = (feed.refusal ?? feed.failure).replace(/^".*?"(?= (is|has) )/, 'this');
  return {
    title,
    content: html('section', { id: 'nothing' }, html('h1', {}, title),
      html('p', { role: 'alert' }, sentence(problem)),
      html('p', { class: 'quiet' }, 'Search takes a height, a block hash, a txid, an address, a token category, a wallet’s '
        + 'public key, or "script:" and locking bytecode in hex. The page keeps asking, and shows it if it arrives.')),
  };
}

/** Puts what a kind of view has `shown` under the heading and the notices that all share. */
export function framed(kind, shown, view, feed, status) {
  const node = status.nodes.find(({ name }) => name === view.node_name) ?? view;
  const asked = route().get('node');
  const head = html('section', { id: 'summary', 'data-key': 'summary' },
    html('div', { class: 'heading' }, html('h1', {}, shown.heading), shown.badges,
      html('span', { id: 'whose', class: 'legend' }, quiet('as seen by'), link({}, view.node_name), badge(view.network))),
    shown.subject !== undefined && copyable(shown.subject),
    asked && asked !== view.node_name && elsewhere(asked, view, status),
    feed.value.reversed && notice('info', 'The hash was found with its bytes reversed, which is how raw data holds it.'),
    shown.warnings, !status.outage && feedNotice(feed), shown.lead,
    !view.complete && shown.ifPartial && missingBlocks(view, node, shown.ifPartial));
  return {
    title: `${shown.title} · ${view.node_name}`,
    node,
    content: html('div', { class: `${kind}${troubleOf(node) || feed.failure ? ' stale' : ''}`, 'data-key': kind }, head, shown.sections),
  };
}

export function result(status) {
  const question = route();
  if (!question.get('node')) question.delete('node');
  for (const list of ['inputs', 'outputs'].filter(listStart)) question.set(`from.${list}`, listStart(list));
  // A header takes only ASCII, and so does a hash.
  const headers = question.has('typed') ? { 'Dovetail-Search': term().replaceAll(/[^ -~]/g, '?') } : undefined;
  const feed = watch(address(subject()), { url: `page/search?${question}`, headers });
  if (!feed.value) return nothing(feed);
  if (headers) {
    // It is on the chain, so it is no secret.
    location.replace(address({ q: term(), node: question.get('node') }));
    return searching();
  }
  const { view } = feed.value;
  Object.assign(viewed, { node: view.node_name, coin: view.coin });
  const kind = Object.keys(KINDS).find((name) => feed.value[name]);
  return framed(kind, KINDS[kind](feed.value[kind], view), view, feed, status);
}
