// The newest blocks and the mempool of the viewed node.

import { html } from '../dom.js';
import { feeChart } from '../drawings/fees.js';
import { age, count, size } from '../format.js';
import { watch } from '../live.js';
import { amount, blockLink, feedNotice, heightLink, pageLinks, pager, quiet, section, table, transactionLink } from '../parts.js';
import { givenStart, listStart } from '../route.js';

const BLOCKS_LISTED = 10;
const TRANSACTIONS_LISTED = 5;

const BLOCKS = `query ($node: String!, $bottom: bigint!, $top: bigint!) {
  block(where: {height: {_gte: $bottom, _lte: $top}, accepted_by: {node: {name: {_eq: $node}}}},
        order_by: {height: desc}) { height hash timestamp transaction_count size_bytes }
}`;

const TRANSACTIONS = `query ($node: String!, $offset: Int!) {
  node_transaction(where: {node: {name: {_eq: $node}}}, order_by: {validated_at: desc},
                   offset: $offset, limit: ${TRANSACTIONS_LISTED}) {
    transaction { hash size_bytes fee_satoshis output_value_satoshis }
  }
}`;

const bare = (bytea) => bytea.slice(2);
/** It is asked again at once when the `occasion` changes. */
const watchQuery = (name, query, variables, occasion) => watch(name, { url: 'v1/graphql', body: { query, variables }, occasion });
const whose = (node) => quiet(`${node.name} · ${node.network}`);

const covers = (ranges, height) => ranges.some(({ first, last }) => first <= height && height <= last);
const heightsDown = ({ top, bottom }) => Array.from({ length: top - bottom + 1 }, (_, i) => top - i);

function blockRow(height, block, node) {
  if (block) {
    return [height, heightLink(height), blockLink(bare(block.hash)), count(block.transaction_count),
      size(block.size_bytes), age(Number(block.timestamp))];
  }
  const reason = height < node.floor ? 'not fetched' : covers(node.gaps, height) ? 'no node has it' : 'to come';
  return [height, count(height), quiet(reason), '', '', ''];
}

/**
 * A sync saves blocks in any order, so each height has its row whether or not it is saved. The first
 * page follows the tip, and any other stays at its heights.
 */
export function newestBlocks(node) {
  const tip = node.tip_height;
  const lowest = Math.max(0, Math.min(node.floor, node.saved[0]?.first ?? Infinity, tip - BLOCKS_LISTED + 1));
  const within = (height) => Math.min(tip, Math.max(height, lowest + BLOCKS_LISTED - 1));
  const top = within(givenStart('blocks') ?? tip);
  const bottom = Math.max(lowest, top - BLOCKS_LISTED + 1);
  const saved = heightsDown({ top, bottom }).filter((height) => covers(node.saved, height));
  const feed = watchQuery(`blocks ${node.name}`, BLOCKS, { node: node.name, bottom, top }, saved);
  const rows = feed.value ? heightsDown(feed.answered.body.variables).map((height) => (
    blockRow(height, feed.value.data.block.find((block) => Number(block.height) === height), node))) : [];
  const at = (height) => (within(height) === tip ? null : within(height));
  return section('blocks', 'Newest blocks', whose(node),
    table('blocks', { Height: '', Hash: 'wide', Txs: 'number', Size: 'number extra', Mined: 'number age' }, rows),
    feedNotice(feed), at(lowest) !== null && pageLinks('blocks', `${count(top)} to ${count(bottom)}`, at(top),
      { First: null, Previous: at(top + BLOCKS_LISTED), Next: at(top - BLOCKS_LISTED), Last: at(lowest) }));
}

export function mempool(node) {
  const rates = watch(`rates ${node.name}`, { url: `page/mempool?${new URLSearchParams({ node: node.name })}` });
  const feed = watchQuery(`mempool ${node.name}`, TRANSACTIONS, { node: node.name, offset: listStart('mempool') });
  const rows = (feed.value?.data.node_transaction ?? []).map(({ transaction }) => [
    transaction.hash, transactionLink(bare(transaction.hash)), amount(transaction.output_value_satoshis, { unit: false }),
    transaction.fee_satoshis === null ? quiet('unknown') : count(transaction.fee_satoshis), size(transaction.size_bytes)]);
  const columns = { Newest: 'wide', [node.coin]: 'number', 'Fee, sat': 'number', Size: 'number extra' };
  return section('mempool', 'Mempool', whose(node),
    html('div', { class: 'chart' }, rates.value && feeChart(rates.value, node.coin), feedNotice(rates)),
    table('mempool', columns, rows), feedNotice(feed), pager('mempool', node.mempool_transactions, TRANSACTIONS_LISTED));
}
