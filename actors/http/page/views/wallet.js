// A wallet's balance, history and coins. Its text comes from keys.js, and goes only into a request's body.

import { html } from '../dom.js';
import { balanceChart } from '../drawings/balance.js';
import { count, utc } from '../format.js';
import { keptText } from '../keys.js';
import { watch } from '../live.js';
import {
  amount, code, copyable, facts, heightLink, legend, notice, pageLinks, quiet, recipient, section, table, viewed,
} from '../parts.js';
import { address, listStart, PAGE_LENGTH, route, subject } from '../route.js';
import {
  doubleSpendNotice, flaggedLink, holdingsFigures, IF_PARTIAL, netChange, tokensSection, unspentSection,
} from './holdings.js';
import { framed } from './result.js';
import { walletForm } from './wallet-form.js';

/** Each answer costs the server the deriving of every address. */
const EVERY_MS = 5000;

/** The txid that the previous page of the history ended with. */
const historyStart = () => route().get('from.history');

function historyOf(found, view) {
  const rows = found.history.map((row) => [
    row.transaction_hash, flaggedLink(row), row.timestamp === null ? '' : utc(row.timestamp).slice(0, 16), heightLink(row.height),
    row.fee_paid_satoshis === null ? quiet('unknown') : row.fee_paid_satoshis > 0 && count(row.fee_paid_satoshis),
    netChange(row), amount(row.balance_satoshis, { unit: false })]);
  const columns = {
    Transaction: 'wide', 'Time, UTC': 'extra', Block: 'number', 'Fee paid, sat': 'number extra',
    [`Change, ${view.coin}`]: 'number', Balance: 'number extra',
  };
  const start = historyStart();
  return section('history', 'History', quiet('newest first'), table('history', columns, rows),
    (start || found.next_before) && pageLinks('history', `${count(rows.length)} of ${count(found.transaction_count)}`, start,
      { First: null, Next: found.next_before ?? start }));
}

function chartOf(found, view) {
  const points = found.balance_history;
  const tipTime = Math.round(view.answeredAt / 1000 - (view.tip_age_seconds ?? 0));
  return section('over-time', `Balance over time, in ${view.coin}`,
    points.at(-1).height === null && legend({ source: 'confirmed', fee: 'with the mempool' }), balanceChart(points, tipTime, view.coin));
}

function chainsOf({ chains, gap }) {
  const rows = chains.map((chain, i) => [
    i, html('details', {}, html('summary', {}, `${chain.is_change ? 'Change' : 'Receiving'}, `,
      chain.descriptor.match(/^(\w+\()*/)[0].slice(0, -1).replaceAll('(', ' ')), code(chain.descriptor)),
    count(chain.used_count), count(chain.scanned_through)]);
  return section('chains', 'Addresses', quiet(`looked at until ${count(gap)} in a row were unused`),
    table(null, { Chain: 'wide name', Used: 'number', 'Last index': 'number' }, rows));
}

function nextAddress({ chains }) {
  const receiving = chains.filter((chain) => !chain.is_change && chain.next_index !== null);
  if (receiving.some((chain) => chain.next_address)) {
    return facts(['Next address', receiving.filter((chain) => chain.next_address).map((chain) => copyable(chain.next_address))]);
  }
  return receiving.length > 0 && notice('info', 'This key does not say which type of address its wallet uses, so all are counted. '
    + 'For the next address to give out, open the wallet by one of the descriptors under Addresses.');
}

/** The server gives the coins as far as `coinsEnd`, so until it has answered for a new page the old one stays. */
function described(found, view, coinsEnd) {
  const page = (list, start) => found[list].slice(start, start + PAGE_LENGTH);
  const paged = { ...found, unspent_outputs: page('unspent_outputs', coinsEnd - PAGE_LENGTH), tokens: page('tokens', listStart('tokens')) };
  const owner = (coin) => html('div', { class: 'line' }, coin.path && quiet(coin.path), recipient(coin));
  return {
    title: 'Wallet',
    heading: 'Wallet',
    warnings: doubleSpendNotice(found),
    ifPartial: IF_PARTIAL,
    lead: [holdingsFigures(found), nextAddress(found)],
    sections: [
      found.transaction_count > 0 && [chartOf(found, view), historyOf(found, view)],
      tokensSection(paged), unspentSection(paged, view, owner), chainsOf(found)],
  };
}

export function wallet(status) {
  const text = keptText(route().get('wallet'));
  if (text === undefined) return walletForm();
  const body = {
    wallet: text,
    node: viewed.node,
    gap: Number(route().get('gap')) || null,
    limit: PAGE_LENGTH,
    before: historyStart(),
    unspent_limit: listStart('unspent_outputs') + PAGE_LENGTH,
    balance_history: true,
  };
  const feed = watch(address(subject()), { url: 'v1/wallet', body, everyMs: EVERY_MS });
  if (feed.isLoading) return { title: 'Wallet', content: html('section', {}, html('h1', {}, 'Reading the wallet…')) };
  if (!feed.value) return walletForm(feed.refusal ?? feed.failure);
  viewed.coin = status.nodes.find(({ name }) => name === feed.value.node_name)?.coin ?? 'coins';
  const view = { ...feed.value, coin: viewed.coin, answeredAt: feed.answeredAt };
  return framed('wallet', described(feed.value, view, feed.answered.body.unspent_limit), view, feed, status);
}
