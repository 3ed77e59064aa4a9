import { html } from '../dom.js';
import { flow } from '../drawings/flow.js';
import { consoleLink } from '../examples.js';
import { age, count, counted, feeRate, hasWitnesses, rateUnit, shorten, size, utc } from '../format.js';
import { troubleOf } from '../health.js';
import {
  amount, badge, blockLink, code, facts, figures, legend, link, notice, pager, quiet, recipient, section, table,
  tokensIn, transactionLink,
} from '../parts.js';
import { marked, startingAt } from '../route.js';

const isHeld = (standing) => standing.status === 'mined' || standing.status === 'mempool';
const shortLink = (txid, part) => link({ tx: txid, ...part }, code(shorten(txid)));

/** A word and a tone for how a transaction stands with one node. */
function standingOf(standing, found) {
  if (standing.status === 'mined') return ['confirmed', 'good'];
  if (standing.status === 'mempool') return ['in the mempool', 'warn'];
  if (standing.status !== 'absent') return [standing.status, 'bad'];
  return [found.blocks.length > 0 && !found.nodes.some(isHeld) ? 'stale' : 'not on this node', 'bad'];
}

function warningsOf(found) {
  const [own] = found.nodes;
  const proof = found.double_spend_proof;
  const holders = found.nodes.filter(isHeld).map((standing) => standing.node_name);
  const stale = holders.length === 0 && found.blocks.length > 0
    && [' It was mined in ', link({ q: found.blocks[0].block_hash }, 'a block that is now stale'), '.'];
  return [
    proof && notice('bad', html('strong', {}, 'Double spend. '), 'A node has proved that a rival also spends output ',
      `${proof.outpoint_index} of `, shortLink(proof.outpoint_transaction_hash, { output: proof.outpoint_index }),
      proof.contested_transaction_hash !== found.hash && [', as the ancestor ', shortLink(proof.contested_transaction_hash), ' does'],
      '. Do not rely on this payment until it is mined.'),
    own.status === 'replaced' && notice('bad', html('strong', {}, 'Replaced'),
      own.replaced_by && [' by ', shortLink(own.replaced_by)], ', which spends the same coins as this or an ancestor.', stale),
    own.status === 'evicted' && notice('bad', `${own.node_name} has dropped this from its mempool.`),
    own.status === 'absent' && notice('bad', `This is neither on the chain of ${own.node_name} nor in its mempool.`,
      holders.length > 0 && ` It is held by ${holders.join(', ')}.`,
      stale),
  ];
}

function feeFigures(found, coin) {
  if (found.is_coinbase) return [['Fee', 'none', 'a coinbase makes new coins']];
  if (found.has_mweb_part) return [['Fee', 'unknown', 'some of it is paid inside MWEB']];
  if (found.is_hogex && found.fee_satoshis !== null) return [['Fee', amount(found.fee_satoshis), 'for all MWEB transactions of its block']];
  if (found.fee_satoshis === null) return [['Fee', 'unknown', 'an input spends a transaction that is not stored']];
  return [
    ['Fee', amount(found.fee_satoshis), counted(found.fee_satoshis, 'satoshi')],
    ['Fee rate', `${feeRate(Number(found.fee_satoshis) / found.virtual_size)} ${rateUnit(coin)}`,
      counted(found.virtual_size, hasWitnesses(coin) ? 'virtual byte' : 'byte')]];
}

/** A word and a tone. "Unspent" is said only if no missing block could hold a spender. */
function fateOf(output, own) {
  if (output.script_type === 'data_carrier' || own.height === 0) return ['unspendable', ''];
  if (output.spent_by.length > 0) return ['spent', ''];
  if (!isHeld(own)) return ['not accepted', ''];
  const mayBeHidden = own.missing.some((range) => range.last_height > (own.height ?? Infinity));
  return mayBeHidden || troubleOf(own) ? ['no spender stored', 'warn'] : ['unspent', 'good'];
}

const entry = (...lines) => html('div', { class: 'entry' }, lines);
const line = (...content) => html('div', { class: 'line' }, content);

function inputRow(input, found) {
  const { outpoint_transaction_hash: txid, outpoint_index: output } = input;
  const isKnown = input.value_satoshis !== null;
  const payer = isKnown ? recipient(input) : quiet(found.is_coinbase ? 'Coinbase: new coins and fees' : 'Its source is not stored');
  const script = html('details', {}, html('summary', {}, 'Unlocking data'), facts(
    ['Bytecode', code(input.unlocking_bytecode || 'empty')],
    input.witness.length > 0 && ['Witness', input.witness.map((item) => html('p', {}, code(item || 'empty')))],
    ['Sequence', code(`0x${input.sequence_number.toString(16)}`)]));
  return [input.input_index, quiet(count(input.input_index)), entry(
    line(payer, isKnown && amount(input.value_satoshis)), isKnown && tokensIn(input),
    !found.is_coinbase && line(quiet(link({ tx: txid, output }, `output ${output}`), ' of'), transactionLink(txid, { output })),
    script)];
}

function outputRow(output, own) {
  const [spender] = output.spent_by;
  return [output.output_index, quiet(count(output.output_index)), entry(
    line(recipient(output), amount(output.value_satoshis)), tokensIn(output),
    output.messages?.map((text) => html('blockquote', {}, html('bdi', {}, text))),
    line(output.is_pegout && badge('peg-out'), badge(...fateOf(output, own)), spender
      ? [quiet('by'), transactionLink(spender.transaction_hash, { input: spender.input_index })]
      : quiet(output.script_type?.replaceAll('_', ' '))))];
}

/** The ends of the drawing, with one more on each side for what is on other pages of the lists. */
function flowOf(found) {
  const sum = (rows) => rows.reduce((total, row) => total + BigInt(row.value_satoshis ?? 0), 0n);
  const paid = BigInt(found.output_value_satoshis);
  const fee = found.transparent_fee_satoshis === null ? null : BigInt(found.transparent_fee_satoshis);
  const valueOf = (row) => (row.value_satoshis === null ? null : BigInt(row.value_satoshis));
  const inputs = found.is_coinbase ? [{ name: 'coinbase', value: paid, kind: 'source' }]
    : found.inputs.map((input) => ({ name: `#${input.input_index}`, value: valueOf(input), kind: 'source' }));
  const outputs = found.outputs.map((output) => ({
    name: `#${output.output_index}`,
    value: valueOf(output),
    kind: fateOf(output, found.nodes[0])[0] === 'unspent' ? 'unspent' : 'spent',
  }));
  const elsewhere = (number, value) => (number > 0 ? [{ name: `${count(number)} more`, number, value, kind: 'rest' }] : []);
  return flow(
    [...inputs, ...elsewhere(found.input_count - inputs.length, fee === null ? null : paid + fee - sum(found.inputs))],
    [...outputs, ...elsewhere(found.output_count - outputs.length, paid - sum(found.outputs))],
    fee);
}

function nodesOf(found) {
  const rows = found.nodes.map((standing) => [
    standing.node_name, link({ tx: found.hash, node: standing.node_name }, standing.node_name), standing.network,
    badge(...standingOf(standing, found)), count(standing.confirmations)]);
  return section('standings', 'On each node', null,
    table(null, { Node: 'name', Network: 'extra', Status: '', Confirmations: 'number' }, rows));
}

function missingPart(list, total) {
  const noun = list.slice(0, -1);
  return (marked(list) ?? -1) >= total && notice('warn', `There is no ${noun} ${marked(list)}: this has `,
    html('a', { href: startingAt(list, 0) }, counted(total, noun)), ', numbered from 0.');
}

export function transaction(found, view) {
  const [own] = found.nodes;
  const side = (list, rows, total) => section(list, counted(total, list.slice(0, -1)), null,
    table(list, { '#': '', Entry: 'wide' }, rows), pager(list, total));
  return {
    title: `Transaction ${shorten(found.hash)}`,
    heading: 'Transaction',
    subject: found.hash,
    badges: [badge(...standingOf(own, found)), found.is_coinbase && badge('coinbase'), own.is_immature && badge('immature', 'warn')],
    warnings: [warningsOf(found), missingPart('inputs', found.input_count), missingPart('outputs', found.output_count)],
    ifPartial: 'the fee, the inputs and the spenders may be incomplete',
    lead: figures(
      ['Confirmations', count(own.confirmations), own.status === 'mined'
        && ['in ', link({ q: own.block_hash }, `block ${count(own.height)}`), `, ${age(found.timestamp)}`]],
      ['Paid out', amount(found.output_value_satoshis), `to ${counted(found.output_count, 'output')}`],
      ...feeFigures(found, view.coin)),
    sections: [
      section('flow', 'Flow', legend({ source: 'input', unspent: 'unspent', spent: 'spent or other', fee: 'fee' }), flowOf(found)),
      html('div', { class: 'pair sides' },
        side('inputs', found.inputs.map((input) => inputRow(input, found)), found.input_count),
        side('outputs', found.outputs.map((output) => outputRow(output, own)), found.output_count)),
      found.nodes.length > 1 && nodesOf(found),
      section('details', 'Details', consoleLink('Transaction', 'txid', found.hash), facts(
        own.status === 'mined' && ['Mined', `${utc(found.timestamp)}, at index ${count(own.transaction_index)} of its block`],
        found.blocks.length > 0 && ['Stored in', found.blocks.map((each) => blockLink(each.block_hash))],
        ['Size', size(found.size_bytes)],
        hasWitnesses(view.coin) && ['Virtual size', size(found.virtual_size, 'vB')],
        hasWitnesses(view.coin) && ['Weight', count(found.weight)],
        found.witness_hash !== found.hash && ['Witness hash', code(found.witness_hash)],
        ['Version', String(found.version)],
        ['Locktime', String(found.locktime)],
        ['Internal id', String(found.internal_id ?? 'none')]))],
  };
}
