// What the reader chooses, types and selects, beside two nodes of Bitcoin Cash and one of Litecoin.

import assert from 'node:assert/strict';
import { after, afterEach, before, test } from 'node:test';
import { eventually, Rig } from '../clients/rig.js';
import { restart, skipWithout, Tab } from './browser.js';

skipWithout();
const rig = new Rig();
/** Valid on the test networks of all three coins. */
const SHARED = 'mipcBbFg9gMiCh81Kj8tqqdgoZub1ZJRfn';
const PAYEE = 'bchreg:qzfq867323xt2tawhgx324p2cu7le8y2xquyg96t0k';
const TOKENS = '123456789012345678';
let cash, lite, category, server, tab, page;

before(async () => {
  const nodes = await Promise.all(['bch-regtest', 'ltc-regtest', 'bch-regtest'].map((network) => rig.simulatedNode(network)));
  [cash, lite] = nodes;
  category = await cash.order('mint', SHARED, TOKENS);
  await lite.order('mine', 9);
  const names = ['cash', 'lite', 'spare'];
  [server, tab] = await Promise.all([rig.run(nodes.map(({ argument }, i) => argument.replace('simulated', names[i]))), Tab.open()]);
  page = tab.page;
  await server.synced();
});
afterEach(async () => {
  await page.unrouteAll({ behavior: 'ignoreErrors' });
  await page.evaluate(() => sessionStorage.clear());
});
after(() => tab.close().finally(() => rig.stop()));

const hasValue = (selector, pattern) => eventually(`${pattern} in ${selector}`, async () => pattern.test(await page.inputValue(selector)));
const example = (name) => page.click(`#examples >> text="${name}"`);

test('the chosen node stays chosen, and what is typed stays typed', async () => {
  await tab.visit(server, { tx: await cash.order('pay', SHARED, 5000), node: 'cash' });
  await tab.sees('#whose', 'cash');
  await page.fill('#term', '32');
  await page.selectOption('#node', 'lite');
  await tab.sees('.notice', 'This is of bch-regtest, which lite is not on');
  assert.deepEqual([await page.inputValue('#node'), await page.inputValue('#term')], ['lite', '32']);
  await page.press('#term', 'Enter');
  await tab.sees('#summary', /Block 32.*liteltc-regtest/);
});

test('a payment link opens on the network that it names', async () => {
  await lite.order('pay', SHARED, 7000);
  await tab.visit(server, { node: 'cash' });
  await tab.search(`litecoin:${SHARED}?amount=1&message=for the books that you sent to me`);
  await tab.figure('Balance', '0.00007000 LTC');
  await tab.search(`bitcoin:${SHARED}?amount=1`);
  await tab.sees('#nothing', 'This link is for Bitcoin, and there is no Bitcoin node');
});

test('a token that the chosen node lacks is not shown as its transaction', async () => {
  await tab.visit(server, { q: category, node: 'cash' });
  await tab.figure('Fungible supply', '123,456,789,012,345,678');
  await page.selectOption('#node', 'spare');
  await tab.sees('.notice.bad', 'This node has no such token');
  await page.click('[data-key="Named after"] a');
  await tab.sees('#summary .heading', /Transaction.*confirmed.*spare/);
  await page.goBack();
  await page.click('text=cash has it');
  await tab.figure('Holders', '1');
});

test('a selected value is marked as held, and catches up afterwards', async () => {
  const isHeld = async (label, text) => {
    const figure = page.locator(`.figures [data-key="${label}"][data-held]`);
    assert.match(await figure.evaluate((element) => getComputedStyle(element, '::after').content), /held/);
    assert.equal(await figure.locator('dd').first().textContent(), text);
    assert.equal(await page.locator('[data-held]').count(), 1);
  };
  const txid = await cash.order('pay', PAYEE, 150_000_000);
  await tab.visit(server, { q: PAYEE, node: 'cash' });
  await tab.figure('Balance', '1.50000000 BCH');
  await tab.select('[data-key="Balance"] .amount');
  await cash.order('pay', PAYEE, 212_345_678);
  await isHeld('Balance', '1.50000000 BCH');
  await tab.select();
  await tab.figure('Balance', '3.62345678 BCH');
  assert.equal(await page.locator('[data-held]').count(), 0);

  await tab.search(await cash.order('mine', 1));
  await tab.sees('#transactions', txid);
  await tab.select('[data-key="Confirmations"] dd');
  await cash.order('undo');
  await tab.sees('#summary .badge', 'stale');
  await isHeld('Confirmations', '1');
  await tab.select();
  await tab.figure('Confirmations', /^0$/);
});

test('the newest blocks are ten rows, and a later page stays at its heights', async () => {
  const heightsFrom = (top) => Array.from({ length: 10 }, (_, i) => String(top - i));
  const shows = (top) => eventually(`the heights from ${top}`, async () => String(await tab.rows('#blocks')) === String(heightsFrom(top)));
  // A sync has the headers first, and leaves holes among the blocks.
  await tab.alter('status', ({ nodes: [, node] }) => Object.assign(node, {
    saved: [{ first: 0, last: 40 }, { first: 118, last: node.tip_height }], tip_height: node.tip_height + 2,
  }));
  await tab.visit(server, { node: 'lite' });
  await shows(122);
  assert.deepEqual((await tab.texts('#blocks td.wide')).map((text) => text.length > 60 || text).slice(0, 3), ['to come', 'to come', true]);
  await page.click('#blocks .pager >> text=Next');
  await shows(112);
  await page.unrouteAll({ behavior: 'ignoreErrors' });
  await lite.order('mine', 5);
  await tab.sees('.node[data-key="lite"] .tip', '125');
  await tab.updates(1);
  assert.deepEqual(await tab.rows('#blocks'), heightsFrom(112));
  await page.click('#blocks .pager >> text=First');
  await shows(125);
});

test('the mempool is drawn and labelled in one unit, which is stated', async () => {
  const bins = [[1000, 2_400_000, 3], [5000, 600_000, 4000], [60_000, 200, 1]];
  await tab.alter('mempool', (rates) => { rates.bins = bins.map(([rate, vbytes, transactions]) => ({ rate, vbytes, transactions })); });
  await tab.visit(server, { node: 'lite' });
  await tab.sees('.chart p', 'Size in MvB, by fee rate in sat/vB. 4,004 transactions, 3.0 MvB.');
  assert.deepEqual(await tab.texts('.fees .value'), ['2.4', '0.6', '<0.1']);
  const [tall, short] = await page.locator('.fees .source').evaluateAll((columns) => columns.map((each) => each.getBBox().height));
  assert.equal(tall / short, 4);
});

test('time left is the server’s figure, and nothing without one', async () => {
  let left = { seconds_left: 46 };
  await tab.alter('status', ({ nodes: [node] }) => Object.assign(node, { history_complete: false, blocks_per_second: 500 }, left));
  await tab.visit(server);
  await tab.sees('.measures', '46 s left');
  left = { seconds_left: null };
  await page.locator('.measures', { hasText: 'left' }).waitFor({ state: 'detached' });
  left = { seconds_left: 46 };
  await tab.sees('.measures', '46 s left');
  await page.route('**/page/status', (route) => route.abort());
  await tab.sees('#alarm', 'No news');
  assert.doesNotMatch(await page.textContent('#nodes'), /left/);
});

test('the console follows the chosen node, and runs only an example by itself', async () => {
  const tipOf = async (name) => (await (await fetch(`${server.origin}/page/status`)).json()).nodes.find((node) => node.name === name).tip_hash;
  await tab.visit(server, { view: 'graphql', node: 'cash' });
  await example('Newest blocks');
  await tab.sees('#response', await tipOf('cash'));
  await page.selectOption('#node', 'lite');
  await tab.sees('#response', await tipOf('lite'));

  const own = 'query ($node: String) { node(where: {name: {_eq: $node}}) { name } }';
  await page.fill('#query', own);
  await page.selectOption('#node', 'cash');
  await hasValue('#variables', /"cash"/);
  assert.deepEqual([await page.inputValue('#query'), await page.textContent('#response')], [own, '']);
  await page.click('#editor .primary');
  await tab.sees('#response', '"name": "cash"');
});

test('the console sends a number past 2^53 as it was typed', async () => {
  const query = 'query ($n: bigint) { output(where: {fungible_token_amount: {_eq: $n}}) { fungible_token_amount } }';
  await tab.visit(server, { view: 'graphql', query, variables: `{"node": "lite", "n": ${TOKENS}}`, node: 'lite' });
  await hasValue('#variables', /"n"/);
  // This has the page write the variables anew.
  await page.selectOption('#node', 'cash');
  await hasValue('#variables', /"cash"/);
  await page.click('#editor .primary');
  await tab.sees('#response', `"fungible_token_amount": "${TOKENS}"`);
});

test('a typed query outlasts a reload, a search and an example', async () => {
  await tab.visit(server, { view: 'graphql', node: 'cash' });
  await page.fill('#query', '{ unfinished');
  await page.fill('#variables', '{"so far": ');
  const isKept = () => Promise.all([hasValue('#query', /^\{ unfinished$/), hasValue('#variables', /so far/)]);
  await page.reload();
  await isKept();
  for (const comeBack of [() => page.goBack(), () => page.click('#to-console')]) {
    await tab.search('5');
    await tab.sees('h1', 'Block 5');
    await comeBack();
    await isKept();
  }
  await example('Mempool');
  await tab.sees('#response', 'node_transaction');
  await page.goBack();
  await isKept();
});

test('on a phone, a run brings its result into view, and an error wraps', () => tab.onAPhone(async () => {
  await tab.visit(server, { view: 'graphql', node: 'lite' });
  await page.fill('#query', '{ block { a_field_with_a_long_name_that_no_block_has } }');
  await page.fill('#variables', '');
  await page.click('#editor .primary');
  await tab.sees('#response', 'validation-failed');
  await tab.updates(0);
  await tab.startsInView('#response');
  assert.ok(await page.locator('#response').evaluate(({ scrollWidth, clientWidth }) => scrollWidth <= clientWidth));
}));

test('a subscription says when it is held or not live, and resumes after a restart', async () => {
  await tab.visit(server, { view: 'graphql', node: 'lite' });
  await example('Follow the tip');
  await tab.sees('#outcome', 'Live');
  await tab.select('#response');
  const selected = await page.textContent('#response');
  const next = await lite.order('mine', 1);
  await tab.sees('#outcome', 'Held while it is selected');
  assert.equal(await page.textContent('#response'), selected);
  await tab.select();
  await tab.sees('#response', next);
  await tab.sees('#outcome', /^Live/);

  const missed = await restart(rig, server, () => tab.sees('#outcome', 'Not live').then(() => lite.order('mine', 1)));
  await tab.sees('#response', missed);
  await tab.sees('#outcome', /^Live/);
});
