import { consoleLink } from '../examples.js';
import { count, shorten } from '../format.js';
import { badge, code, facts, heightLink, notice, pager, quiet, section, table, transactionLink } from '../parts.js';
import {
  doubleSpendNotice, flaggedLink, holdingsFigures, IF_PARTIAL, netChange, tokensSection, unspentSection,
} from './holdings.js';

function historyOf(found, view) {
  const rows = found.history.map((row) => [
    row.transaction_hash, flaggedLink(row), heightLink(row.height),
    count(row.height === null ? 0 : view.tip_height - row.height + 1), netChange(row)]);
  const columns = { Transaction: 'wide', Block: 'number', Confirmations: 'number extra', [`Change, ${view.coin}`]: 'number' };
  return section('history', 'History', quiet('newest first'),
    table('history', columns, rows), pager('history', found.transaction_count));
}

function uncounted({ uncounted_payments: txids }, view) {
  return txids?.length > 0 && notice('warn', `This was paid, but neither the chain nor the mempool of ${view.node_name} has the `
    + `${txids.length > 1 ? 'payments' : 'payment'} now:`, txids.map((txid) => transactionLink(txid)));
}

export function account(found, view) {
  const heading = found.address ? 'Address' : 'Script';
  const subject = found.address ?? found.locking_bytecode;
  return {
    title: `${heading} ${shorten(subject.split(':').at(-1))}`,
    heading,
    subject,
    badges: found.script_type && badge(found.script_type.replaceAll('_', ' ')),
    warnings: [uncounted(found, view), doubleSpendNotice(found)],
    ifPartial: IF_PARTIAL,
    lead: holdingsFigures(found),
    sections: [
      found.transaction_count > 0 && historyOf(found, view),
      tokensSection(found),
      unspentSection(found, view),
      section('details', 'Details', consoleLink('Outputs of a script', 'script', found.locking_bytecode), facts(
        found.token_address && ['Token-aware form', code(found.token_address)],
        found.script_text && ['Script', code(found.script_text)],
        ['Locking bytecode', code(found.locking_bytecode || 'empty')]))],
  };
}
