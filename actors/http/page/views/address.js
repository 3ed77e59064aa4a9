import { html } from '../dom.js';
import { consoleLink } from '../examples.js';
import { count, counted, shorten } from '../format.js';
import {
  amount, badge, code, facts, figures, heightLink, notice, pager, quiet, section, table, tokenLink, tokensIn,
  transactionLink,
} from '../parts.js';

const flagged = (row) => html('div', { class: 'line' },
  row.double_spend_proof && badge('double spend', 'bad'), row.is_pegout && badge('peg-out'),
  row.is_immature && badge('immature', 'warn'), transactionLink(row.transaction_hash, { output: row.output_index }));

function historyOf(found, view) {
  const rows = found.history.map((row) => [
    row.transaction_hash, flagged(row), heightLink(row.height), count(row.height === null ? 0 : view.tip_height - row.height + 1),
    amount(BigInt(row.received_satoshis) - BigInt(row.sent_satoshis), { unit: false, signed: true })]);
  const columns = { Transaction: 'wide', Block: 'number', Confirmations: 'number extra', [`Change, ${view.coin}`]: 'number' };
  return section('history', 'History', quiet('newest first'),
    table('history', columns, rows), pager('history', found.transaction_count));
}

function unspentOf(found, view) {
  const rows = found.unspent_outputs.map((row) => [
    `${row.transaction_hash}:${row.output_index}`, [flagged(row), tokensIn(row)], count(row.output_index),
    heightLink(row.height), amount(row.value_satoshis, { unit: false })]);
  const columns = { Transaction: 'wide', Output: 'number', Block: 'number extra', [view.coin]: 'number' };
  return section('unspent', 'Unspent outputs', null,
    table('unspent_outputs', columns, rows), pager('unspent_outputs', found.unspent_output_count));
}

function tokensOf(found) {
  const rows = found.tokens.map((row) => [
    row.token_category, tokenLink(row.token_category), count(row.fungible_token_amount), count(row.nonfungible_token_count)]);
  return section('tokens', 'Tokens', null,
    table('tokens', { Category: 'wide', Fungible: 'number', NFTs: 'number' }, rows), pager('tokens', found.token_count));
}

function uncounted({ uncounted_payments: txids }, view) {
  return txids?.length > 0 && notice('warn', `This was paid, but neither the chain nor the mempool of ${view.node_name} has the `
    + `${txids.length > 1 ? 'payments' : 'payment'} now:`, txids.map((txid) => transactionLink(txid)));
}

export function account(found, view) {
  const heading = found.address ? 'Address' : 'Script';
  const subject = found.address ?? found.locking_bytecode;
  const isContested = [...found.history, ...found.unspent_outputs].some((row) => row.double_spend_proof);
  return {
    title: `${heading} ${shorten(subject.split(':').at(-1))}`,
    heading,
    subject,
    badges: found.script_type && badge(found.script_type.replaceAll('_', ' ')),
    warnings: [uncounted(found, view), isContested && notice('bad', html('strong', {}, 'Double spend. '),
      'An unconfirmed transaction below has a proven rival. Do not rely on it until it is mined.')],
    ifPartial: 'the balance may be too high or too low, and the history incomplete',
    lead: figures(
      ['Balance', amount(found.balance_satoshis), found.unconfirmed_satoshis === '0'
        ? 'all confirmed' : [amount(found.unconfirmed_satoshis, { signed: true }), ' unconfirmed']],
      found.immature_satoshis !== '0' && ['Immature', amount(found.immature_satoshis), 'of that cannot be spent yet'],
      ['Received in all', amount(found.received_satoshis)],
      ['Transactions', count(found.transaction_count), found.transaction_count === 0 && 'in this node’s view now'],
      ['Unspent outputs', count(found.unspent_output_count),
        found.token_count > 0 && `with ${counted(found.token_count, 'kind')} of token`]),
    sections: [
      found.transaction_count > 0 && historyOf(found, view),
      found.token_count > 0 && tokensOf(found),
      found.unspent_output_count > 0 && unspentOf(found, view),
      section('details', 'Details', consoleLink('Outputs of a script', 'script', found.locking_bytecode), facts(
        found.token_address && ['Token-aware form', code(found.token_address)],
        found.script_text && ['Script', code(found.script_text)],
        ['Locking bytecode', code(found.locking_bytecode || 'empty')]))],
  };
}
