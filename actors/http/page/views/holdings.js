// What an address and a wallet have in common: a balance, a history, tokens and unspent outputs.

import { html } from '../dom.js';
import { count, counted } from '../format.js';
import {
  amount, badge, figures, heightLink, notice, pager, section, table, tokenLink, tokensIn, transactionLink,
} from '../parts.js';

export const IF_PARTIAL = 'the balance may be too high or too low, and the history incomplete';

export const flaggedLink = (row) => html('div', { class: 'line' },
  row.double_spend_proof && badge('double spend', 'bad'), row.is_pegout && badge('peg-out'),
  row.is_immature && badge('immature', 'warn'), transactionLink(row.transaction_hash, { output: row.output_index }));

export const netChange = (row) => amount(BigInt(row.received_satoshis) - BigInt(row.sent_satoshis), { unit: false, signed: true });

export const doubleSpendNotice = (found) => [...found.history, ...found.unspent_outputs].some((row) => row.double_spend_proof)
  && notice('bad', html('strong', {}, 'Double spend. '),
    'An unconfirmed transaction below has a proven rival. Do not rely on it until it is mined.');

export const holdingsFigures = (found) => figures(
  ['Balance', amount(found.balance_satoshis), BigInt(found.unconfirmed_satoshis) === 0n
    ? 'all confirmed' : [amount(found.unconfirmed_satoshis, { signed: true }), ' unconfirmed']],
  BigInt(found.immature_satoshis) > 0n && ['Immature', amount(found.immature_satoshis), 'of that cannot be spent yet'],
  found.received_satoshis && ['Received in all', amount(found.received_satoshis)],
  // A payment may have come and been replaced, so this says nothing of the past.
  ['Transactions', count(found.transaction_count), found.transaction_count === 0 && 'in this node’s view now'],
  ['Unspent outputs', count(found.unspent_output_count),
    found.token_count > 0 && `with ${counted(found.token_count, 'kind')} of token`]);

/** `more` gives the further lines of an output. */
export function unspentSection(found, view, more = () => null) {
  const rows = found.unspent_outputs.map((row) => [
    `${row.transaction_hash}:${row.output_index}`, [flaggedLink(row), more(row), tokensIn(row)], count(row.output_index),
    heightLink(row.height), amount(row.value_satoshis, { unit: false })]);
  const columns = { Transaction: 'wide', Output: 'number', Block: 'number extra', [view.coin]: 'number' };
  return found.unspent_output_count > 0 && section('unspent', 'Unspent outputs', null,
    table('unspent_outputs', columns, rows), pager('unspent_outputs', found.unspent_output_count));
}

export function tokensSection(found) {
  const rows = found.tokens.map((row) => [
    row.token_category, tokenLink(row.token_category), count(row.fungible_token_amount), count(row.nonfungible_token_count)]);
  return found.token_count > 0 && section('tokens', 'Tokens', null,
    table('tokens', { Category: 'wide', Fungible: 'number', NFTs: 'number' }, rows), pager('tokens', found.token_count));
}
