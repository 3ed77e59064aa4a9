import { consoleLink } from '../examples.js';
import { age, count, hasWitnesses, size, utc } from '../format.js';
import {
  amount, badge, blockLink, code, facts, figures, link, notice, pager, quiet, section, table, transactionLink,
} from '../parts.js';
import { listStart } from '../route.js';

const hexWord = (number) => code(`0x${(number >>> 0).toString(16).padStart(8, '0')}`);

function transactionsOf(found) {
  const rows = found.transactions.map((each, i) => [
    each.hash, quiet(count(listStart('transactions') + i)), transactionLink(each.hash),
    each.is_coinbase ? badge('coinbase') : `${count(each.input_count)} → ${count(each.output_count)}`,
    size(each.size_bytes), amount(each.output_value_satoshis)]);
  const columns = { '#': '', Transaction: 'wide', 'In → out': 'number extra', Size: 'number extra', Outputs: 'number' };
  return section('transactions', 'Transactions', null,
    table('transactions', columns, rows), pager('transactions', found.transaction_count));
}

function offChainNotice(found, view) {
  const others = found.accepted_by.length > 0 ? ` It is on the chain of ${found.accepted_by.join(', ')}.` : '';
  return notice('bad', `This block is not on the chain of ${view.node_name}, `, found.replaced_by
    ? ['which has ', link({ q: found.replaced_by }, 'another block'), ' at this height.']
    : `which ends at ${count(view.tip_height ?? 0)}.`, others);
}

export function block(found, view) {
  const isOnChain = found.confirmations > 0;
  const isStale = !isOnChain && (found.replaced_by !== null || found.accepted_by.length === 0);
  const name = `Block ${count(found.height)}`;
  return {
    title: name,
    heading: name,
    subject: found.hash,
    badges: [!isOnChain && badge(isStale ? 'stale' : 'not on this node', 'bad'), found.confirmations === 1 && badge('tip', 'good')],
    warnings: !isOnChain && offChainNotice(found, view),
    lead: [
      figures(
        ['Confirmations', count(found.confirmations)],
        ['Mined', age(found.timestamp), utc(found.timestamp)],
        ['Transactions', count(found.transaction_count),
          hasWitnesses(view.coin) && `${count(found.witness_transaction_count)} with witnesses`],
        ['Size', size(found.size_bytes), `${count(found.size_bytes)} bytes`],
        hasWitnesses(view.coin) && ['Virtual size', size(found.virtual_size, 'vB'), `weight ${count(found.weight)}`]),
      facts(
        found.height > 0 && ['Previous block', blockLink(found.previous_block_hash)],
        found.next_block_hash && ['Next block', blockLink(found.next_block_hash)])],
    sections: [
      transactionsOf(found),
      section('details', 'Details', consoleLink('Block', 'block', found.hash), facts(
        ['Accepted by', found.accepted_by.join(', ') || 'no node'],
        ['Merkle root', code(found.merkle_root)],
        ['Version', hexWord(found.version)],
        ['Bits', hexWord(found.bits)],
        ['Nonce', String(found.nonce)],
        ['Internal id', String(found.internal_id)]))],
  };
}
