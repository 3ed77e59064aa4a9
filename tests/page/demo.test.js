// The page on the demo's two networks, while their blocks and transactions arrive.

import assert from 'node:assert/strict';
import { after, afterEach, before, test } from 'node:test';
import { eventually, freePort, Rig } from '../clients/rig.js';
import { adminStatus, skipWithout, Tab } from './browser.js';

skipWithout();
const rig = new Rig();
let server, tab, page, litecoin, cash, category;

/** A block, and a transaction in it whose outputs are spent. */
async function samplesOf(node, height) {
  const { block: [block] } = await server.data(`query ($node: String, $height: bigint) {
    block(where: {height: {_eq: $height}, accepted_by: {node: {name: {_eq: $node}}}}) {
      hash
      transactions(where: {transaction_index: {_gt: 0}, transaction: {outputs: {spent_by: {}}}}) {
        transaction { hash outputs { token_category } }
      }
    }
  }`, { node, height });
  const transactions = block.transactions.map(({ transaction }) => transaction);
  const withTokens = transactions.find(({ outputs }) => outputs.some((output) => output.token_category));
  const { hash, outputs } = withTokens ?? transactions[0];
  category ??= outputs.find((output) => output.token_category)?.token_category.slice(2);
  return { block: block.hash.slice(2), txid: hash.slice(2) };
}

before(async () => {
  const port = await freePort();
  [server, tab] = await Promise.all([rig.demo(['--http', String(port)]), Tab.open()]);
  assert.equal(server.port, port);
  page = tab.page;
  await server.synced();
  cash = await samplesOf('fast', 2500);
  litecoin = await samplesOf('slow', 100);
});
afterEach(() => page.unrouteAll({ behavior: 'ignoreErrors' }));
after(() => tab.close().finally(() => rig.stop()));

test('a result is shown on its own network, and names it', async () => {
  for (const chosen of [{ node: 'fast' }, {}]) {
    await tab.visit(server, { q: litecoin.txid, ...chosen });
    await tab.sees('#whose', 'slowltc-regtest');
    await tab.figure('Confirmations', /^5\d\d$/);
    await tab.figure('Paid out', /\d\.\d{8} LTC$/);
    await tab.sees('#outputs .badge', /^spent$/);
    assert.doesNotMatch(await page.textContent('#view'), /bchreg|BCH/);
    assert.equal(await page.inputValue('#node'), chosen.node ?? 'slow');
  }
  await tab.visit(server, { q: litecoin.block, node: 'fast' });
  await tab.sees('h1', 'Block 100');
  await tab.sees('.notice', 'shown in the view of slow');
});

test('the address bar holds the result, its node, its title and its scroll position', async () => {
  await tab.visit(server, { node: 'fast' });
  await tab.search('2,500');
  await tab.sees('#transactions', 'coinbase');
  assert.equal(await page.title(), 'Block 2,500 · fast · Dovetail');
  await page.evaluate(() => new Promise((done) => {
    addEventListener('scroll', done);
    scrollTo(0, 300);
  }));
  await page.selectOption('#node', 'pruned');
  await tab.sees('#whose', 'pruned');
  assert.equal(await page.evaluate(() => scrollY), 0);

  const isAsBefore = async () => {
    await tab.sees('#whose', 'fast');
    assert.equal(await page.inputValue('#node'), 'fast');
    assert.equal(await page.inputValue('#term'), '2,500');
    assert.match(await page.getAttribute('#transactions td a', 'href'), /node=fast$/);
    await page.waitForFunction(() => scrollY === 300);
  };
  await page.goBack();
  await isAsBefore();
  await page.reload();
  await isAsBefore();
});

test('a search finds what was pasted, or gives the cause', async () => {
  await tab.visit(server, { node: 'fast' });
  await tab.search(`\\x${cash.txid.toUpperCase()}`);
  await tab.sees('.subject', cash.txid);
  await tab.search(cash.txid.slice(1));
  await tab.sees('#nothing', '64 hex digits, and this has 63');
  await tab.visit(server, { q: '1', node: 'nobody' });
  await tab.sees('#nothing', 'choose one of fast, pruned, slow');
  await tab.visit(server, { q: '1', node: 'fast', 'from.transactions': 1000 });
  await tab.sees('.pager', 'Past the end');
});

test('selection, focus and clicks outlast the updates', async () => {
  await tab.visit(server, { node: 'fast' });
  await tab.sees('#mempool .fees text', '300+');
  const tip = () => page.textContent('.tip a');
  const blockArrives = async () => {
    const known = await tip();
    await eventually('a new block', async () => await tip() !== known);
    await tab.updates(1);
  };
  await page.locator('#blocks tbody tr').last().locator('a').first().focus();
  const inUse = () => page.evaluate(() => [String(getSelection()), document.activeElement.href]);
  await page.waitForFunction(() => {
    const txid = document.querySelector('#mempool td code');
    if (txid) getSelection().selectAllChildren(txid);
    return txid;
  });
  const held = await inUse();
  assert.match(String(held), /^[0-9a-f]{64},http/);
  await blockArrives();
  assert.deepEqual(await inUse(), held);
  await tab.sees('#blocks [data-held]');

  await page.evaluate(() => document.activeElement.blur());
  await eventually('the list to move on', async () => await page.textContent('#blocks td a') === await tip());
  const newest = page.locator('#blocks td a').first();
  await newest.hover();
  await page.mouse.down();
  const height = await newest.textContent();
  await eventually('a new block', async () => (
    (await server.data('{ block(order_by: {height: desc}, limit: 1) { height } }')).block[0].height > Number(height.replace(',', ''))));
  await tab.updates(2);
  await page.mouse.up();
  await tab.sees('h1', `Block ${height}`);
});

test('a token shows its supply, its holders by token-aware address, and its authchain to the head', async () => {
  await tab.visit(server, { q: category });
  await tab.figure('Fungible supply', /^[\d,]+$/);
  await tab.sees('#holders td a', /^bchreg:[zr]/);
  assert.ok((await tab.texts('#holders td a')).every((text) => !/^bchreg:[qp]/.test(text)));
  await page.click('#authchain .pager >> text=Last');
  await tab.sees('#authchain .badge', 'head');
  const holder = page.locator('#holders td a').first();
  const address = await holder.textContent();
  await holder.click();
  await tab.sees('[data-key="Token-aware form"]', address);
  await tab.sees('#tokens td a');
});

test('every example of the console runs, and a link to it runs nothing', async () => {
  await page.goto(server.url);
  await tab.sees('h1', 'GraphQL console');
  for (const example of await page.locator('#examples button').all()) {
    await example.click();
    await tab.sees('#outcome', /B in|Live|Refused/);
    assert.match(await page.textContent('#response'), /^\{\s+"data": \{\s+"\w+": (\[\s+)?\{/, await example.textContent());
  }
  await tab.visit(server, { view: 'graphql', query: '{ nodes { name } }' });
  await tab.updates(0);
  assert.equal(await page.textContent('#response'), '');
  await page.press('#query', 'Control+Enter');
  await tab.sees('#response', 'validation-failed');
  assert.equal((await fetch(server.url)).status, 405);
});

test('the keyboard alone searches and follows links', async () => {
  await tab.visit(server, { node: 'fast' });
  await tab.sees('#nodes');
  await page.keyboard.press('/');
  await page.keyboard.type('7');
  await page.keyboard.press('Enter');
  await tab.sees('h1', 'Block 7');
  const focused = () => page.evaluate(() => document.activeElement.parentElement.previousSibling?.textContent);
  for (let presses = 0; await focused() !== 'Next block'; presses++) {
    assert.ok(presses < 5, 'focus has moved to the result');
    await page.keyboard.press('Tab');
  }
  assert.equal(await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle), 'solid');
  await page.keyboard.press('Enter');
  await tab.sees('h1', 'Block 8');
});

test('text from a node, the chain or the address stays text', async () => {
  const markup = '<img src=x onerror="window.ran=1">';
  await tab.alter('status', (status) => Object.assign(status.nodes[0], { user_agent: markup, problem: markup }));
  await tab.visit(server, { node: markup });
  await tab.sees('.node .title', markup);
  await tab.sees('#view .notice', `No followed node is called ${markup}`);
  await tab.visit(server, { q: '<img src=x>' });
  await tab.sees('#nothing', 'This is not a height');
  await tab.visit(server, { q: '1', node: '<img src=x>' });
  await tab.sees('#nothing', '<img src=x>');
  await tab.alter('search', ({ token }) => { token.registry = { hash: '00', urls: ['javascript:window.ran=1', markup] }; });
  await tab.visit(server, { q: category, node: 'pruned' });
  await tab.sees('#authchain', markup);
  assert.equal(await page.locator('img, a[href^="javascript"]').count(), 0);
});

test('each view fits a phone, and passes the accessibility rules in both themes', async () => {
  await tab.visit(server, { tx: cash.txid, node: 'fast' });
  const address = await page.locator('#outputs a', { hasText: 'bchreg:' }).first().textContent();
  const views = [
    [{ tx: cash.txid, output: 0 }, '#flow'], [{}, '#differences'], [{ q: cash.block }, '#transactions'], [{ q: address }, '#history'],
    [{ q: category }, '#authchain'], [{ view: 'graphql' }, '#console'], [{ q: litecoin.txid }, '.notice']];
  for (const [parameters, part] of views) {
    await tab.visit(server, { ...parameters, node: 'fast' });
    await tab.sees(part);
    await tab.fitsAPhone();
    await tab.isAccessible();
  }
});

test('a pruned node alone leaves a gap, which is told with its cure', async () => {
  const { nodes } = await (await fetch(`${server.origin}/page/status`)).json();
  const partial = await rig.run([`bchn-mainnet:${nodes[1].address}:bch-regtest-pruned`]);
  await tab.visit(partial);
  await tab.sees('.node .badge', 'has a gap');
  await tab.sees('.node .notice', /blocks 0-27\d\d \(pruned by every node; add an archive node\)/);
  assert.doesNotMatch(await page.textContent('.measures'), /left/);
  await eventually('the same from the admin', () => /blocks saved\n.*\n.*add an archive node/.test(adminStatus(partial)));
  await tab.fitsAPhone();

  const { transaction } = await partial.data(`{
    transaction(where: {fee_satoshis: {_is_null: true}, is_coinbase: {_eq: false}}, limit: 1) { hash } }`);
  await tab.search(transaction[0].hash);
  await tab.figure('Fee', 'an input spends a transaction that is not stored');
  await tab.sees('#partial', 'add an archive node');
  await tab.fitsAPhone();
});

test('reached by a name, the page shows the line that would let it call the server', async () => {
  // Chromium itself takes every name under localhost for loopback.
  const origin = `http://dovetail.localhost:${server.port}`;
  await tab.visit({ origin });
  assert.ok((await page.locator('#forbidden:visible').textContent()).includes(`add origins = ["${origin}"] under [http]`));
});
