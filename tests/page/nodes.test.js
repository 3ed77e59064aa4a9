// The page beside nodes that the test steers: long lists, changes to what is open, forks, stalls and restarts.

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { eventually, Rig } from '../clients/rig.js';
import { adminStatus, printed, restart, skipWithout, Tab } from './browser.js';

skipWithout('litecoind');
const [rig, rivalRig] = [new Rig(), new Rig()];
/** OP_TRUE, so that the miner's coins need no signature. */
const ANYONE = '51';
let node, nodeProcess, server, tab, page, miner, coins;

before(async () => {
  [node, tab] = await Promise.all([rig.litecoind(), Tab.open()]);
  nodeProcess = rig.children[0];
  page = tab.page;
  miner = (await node.call('decodescript', ANYONE)).p2sh;
  await node.call('generatetoaddress', 233, miner);
  server = await rig.run([node.argument]);
  await server.synced();
  const { block } = await server.data(`{ block(where: {height: {_gt: 105}}, order_by: {height: asc}, limit: 75) {
    transactions { transaction { hash output_value_satoshis } } } }`);
  coins = block.map(({ transactions: [{ transaction }] }) => transaction);
});
after(() => tab.close().finally(() => Promise.all([rig.stop(), rivalRig.stop()])));

/** A transaction that spends one of the miner's coins. `outputs` is as for `createrawtransaction`. */
async function spend(coin, outputs = [], fee = 1000) {
  const paid = outputs.flatMap(Object.values).filter(Number.isFinite).reduce((sum, value) => sum + value, 0);
  const change = { [miner]: ((coin.output_value_satoshis - fee) / 1e8 - paid).toFixed(8) };
  const unsigned = await node.call('createrawtransaction', [{ txid: coin.hash.slice(2), vout: 0 }], [...outputs, change]);
  const scriptAt = 2 * (4 + 1 + 36);
  return `${unsigned.slice(0, scriptAt)}0201${ANYONE}${unsigned.slice(scriptAt + 2)}`;
}

const send = async (...terms) => node.call('sendrawtransaction', await spend(...terms));

test('a history of 233 and a block of 61 page to their ends', async () => {
  await tab.visit(server, { q: miner });
  assert.equal(new Set(await tab.rowsOfAllPages('#history')).size, 233);
  assert.equal(await page.evaluate(() => document.activeElement.textContent), 'Next');

  for (const coin of coins.splice(0, 60)) await send(coin);
  await tab.visit(server);
  await tab.sees('#mempool', /60 transactions.*1–5 of 60/);
  await tab.sees('.fees', '10 to under 20 sat/vB: 60 transactions');
  const [hash] = await node.mine(1);
  const { tx } = await node.call('getblock', hash);
  assert.equal(tx.length, 61);
  await tab.visit(server, { q: hash });
  assert.deepEqual(await tab.rowsOfAllPages('#transactions'), tx);

  await tab.visit(server);
  await page.click('#blocks .pager >> text=Last');
  await tab.sees('#blocks tr:last-child td', /^0$/);
});

test('an open transaction follows its replacement, its mining and a reorganisation', async () => {
  const markup = '<img src=x onerror="window.ran=1">';
  const payee = await node.call('getnewaddress');
  const coin = coins.pop();
  const txid = await send(coin, [{ [payee]: 1.25 }, { data: Buffer.from(markup).toString('hex') }]);
  await tab.visit(server, { q: `0x${txid}` });
  await tab.sees('#summary .badge', 'in the mempool');
  const { vsize, fees } = await node.call('getmempoolentry', txid);
  await tab.figure('Fee', `${fees.base.toFixed(8)} LTC`);
  await tab.figure('Fee rate', `${Number((1e8 * fees.base / vsize).toFixed(2))} sat/vB`);
  await tab.sees('#outputs tr', /1\.25000000 LTC.*unspent/);
  await tab.sees('#outputs blockquote', markup);
  assert.equal(await page.locator('img').count(), 0);
  assert.equal(await page.locator('#flow path').count(), 5);

  const { hash: block } = await node.call('generateblock', miner, [await spend(coin, [{ [payee]: 1.25 }], 2000)]);
  await page.locator('.notice', { hasText: 'Replaced by' }).locator('a').click();
  await tab.sees('.subject', (await node.call('getblock', block)).tx[1]);
  await tab.figure('Confirmations', /^1$/);
  await node.mine(2);
  await tab.figure('Confirmations', /^3$/);

  await tab.search(payee);
  await tab.figure('Balance', '1.25000000 LTC');
  await send(coins.pop(), [{ [payee]: 0.5 }]);
  await tab.figure('Balance', '+0.50000000 LTC unconfirmed');
  await tab.sees('#history tbody tr', 'mempool');

  await tab.search(block);
  await tab.figure('Confirmations', /^3$/);
  await node.call('invalidateblock', block);
  await node.mine(4);
  await tab.sees('#summary .badge', 'stale');
  await tab.sees('#summary .notice', 'another block at this height');
});

test('a link or a search that names an output or an input shows it, marked', async () => {
  const payees = [];
  while (payees.length < 70) payees.push(await node.call('getnewaddress', '', 'bech32'));
  const txid = await send(coins.pop(), payees.map((payee) => ({ [payee]: 0.01 })), 10_000);
  const unsigned = await node.call('createrawtransaction', [{ txid, vout: 60 }], [{ [miner]: 0.0099 }]);
  const spender = await node.call('sendrawtransaction', (await node.call('signrawtransactionwithwallet', unsigned)).hex);
  const isMarked = async (list, index) => {
    await tab.startsInView(`#${list} tr[aria-current][data-key="${index}"]`);
    assert.equal(await page.locator('tr[aria-current]').count(), 1);
  };
  await tab.visit(server, { tx: spender });
  await page.click('#inputs >> text=output 60');
  await isMarked('outputs', 60);
  await page.click('tr[aria-current] a[href*="input="]');
  await isMarked('inputs', 0);

  await tab.onAPhone(async () => {
    await tab.search(`${txid}:60`);
    await isMarked('outputs', 60);
    for (const [step, first] of [['First', 0], ['Next', 25], ['Next', 50]]) {
      await page.click(`#outputs .pager >> text=${step}`);
      await tab.startsInView(`#outputs tr[data-key="${first}"]`);
    }
  });
  await tab.search(`${txid}:71`);
  await page.locator('.notice', { hasText: 'There is no output 71: this has 71 outputs' }).locator('a').click();
  await tab.sees('#outputs .pager', '1–25 of 71');
  await node.mine(1);
});

test('the page and the commands give the node’s own weights and witnesses', async () => {
  const txid = await node.call('sendtoaddress', miner, 0.1);
  const [hash] = await node.mine(1);
  const block = await node.call('getblock', hash, 2);
  const { weight, vsize, hash: witnessHash, vin } = block.tx.find((each) => each.txid === txid);
  await tab.visit(server, { q: hash });
  await tab.figure('Virtual size', `weight ${block.weight.toLocaleString('en')}`);
  assert.match(printed(server, 'block', hash), new RegExp(`weight +${block.weight}\\n`));
  await tab.visit(server, { tx: txid });
  await tab.sees('#details', `${vsize} vBWeight${weight.toLocaleString('en')}Witness hash${witnessHash}`);
  assert.match(printed(server, 'tx', txid),
    new RegExp(`witness hash +${witnessHash}.*size +${vsize} vbytes\\nweight +${weight}\\n.*Witnesses.*${vin[0].txinwitness[0]}`, 's'));
});

test('an address whose payment was reorganised away names it', async () => {
  const payee = await node.call('getnewaddress');
  const [block] = await node.call('generatetoaddress', 1, payee);
  await tab.visit(server, { q: payee });
  await tab.figure('Transactions', /^1$/);
  await node.call('invalidateblock', block);
  await node.mine(2);
  await tab.sees('#summary .notice', new RegExp(`This was paid, but .*${(await node.call('getblock', block)).tx[0]}`));
  await tab.figure('Transactions', /^0$/);
  assert.doesNotMatch(await page.textContent('#summary'), /yet/);
});

test('a child that is replaced with its parent still shows its fee', async () => {
  const coin = coins.pop();
  const parent = await send(coin);
  const child = await send({ hash: `\\x${parent}`, output_value_satoshis: coin.output_value_satoshis - 1000 });
  await tab.visit(server, { tx: child });
  await tab.sees('#summary .badge', 'in the mempool');
  await node.call('generateblock', miner, [await spend(coin, [], 5000)]);
  await tab.sees('#summary .badge', 'replaced');
  await tab.figure('Fee', '0.00001000 LTC');
});

test('a double spend is told on the open transaction and its address, until it is mined', async () => {
  const payee = 'bchreg:qzfq867323xt2tawhgx324p2cu7le8y2xquyg96t0k';
  const cash = await rig.simulatedNode('bch-regtest');
  const watcher = await rig.run([cash.argument]);
  await watcher.synced();
  const txid = await cash.order('pay', payee, 5000);
  await tab.visit(watcher, { q: txid });
  await tab.sees('#summary .badge', 'in the mempool');
  assert.equal(await page.locator('.notice.bad').count(), 0);
  await cash.order('contest', txid);
  await tab.sees('.notice.bad', 'Double spend');
  await tab.search(payee);
  await tab.sees('#history .badge', 'double spend');
  await tab.fitsAPhone();
  await cash.order('mine', 1);
  await tab.figure('Balance', 'all confirmed');
  assert.equal(await page.locator('.bad').count(), 0);
});

test('start_height is told, and two chains are drawn where they part', async () => {
  const rival = await rivalRig.litecoind();
  await rival.call('invalidateblock', await rival.call('getblockhash', 1));
  for (let height = 1; height <= 110; height++) {
    await rival.call('submitblock', await node.call('getblock', await node.call('getblockhash', height), 0));
  }
  await rival.mine(2);
  const both = await rivalRig.run([node.argument, rival.argument.replace('real', 'rival')], '[scan]\nstart_height = 100');
  await tab.visit(both);
  await tab.sees('.node .badge', 'saved from 100');
  await tab.sees('.node .notice', 'Blocks under 100 are not fetched: lower start_height');
  await eventually('the same from the admin', () => /complete from block 100.*lower start_height/s.test(adminStatus(both)));
  await tab.sees('#differences', /real and rival part after block 110.*rival 2 blocks more, to 112/);
  assert.equal(await page.locator('.fork rect.fee').count(), 2);
  await tab.fitsAPhone();
});

test('a stopped node or Dovetail is told wherever the page is scrolled, and a restart is survived', async () => {
  const isInView = async (selector) => {
    const { y } = await page.locator(selector).boundingBox();
    assert.ok(await page.evaluate(() => scrollY) > 300 && y >= 0 && y < 100);
  };
  const recovers = async () => {
    await tab.sees('#verdict', 'in sync');
    await page.locator('#alarm').waitFor({ state: 'hidden' });
    await page.locator('.stale').first().waitFor({ state: 'detached' });
  };
  await tab.visit(server, { q: miner });
  await page.locator('#details').scrollIntoViewIfNeeded();
  await recovers();

  nodeProcess.kill('SIGSTOP');
  await tab.sees('#alarm', 'real has not answered for');
  await tab.sees('.stale #history');
  await isInView('#alarm');
  await eventually('the same from the admin', () => adminStatus(server).includes('it has not answered for'));
  nodeProcess.kill('SIGCONT');
  await recovers();

  server.child.kill('SIGSTOP');
  await tab.sees('#alarm', 'No news from Dovetail');
  assert.equal(await page.textContent('#verdict'), 'not answering');
  await tab.sees('.stale #history');
  await isInView('#alarm');

  const [hash] = await restart(rig, server, () => node.call('generatetoaddress', 1, miner));
  await recovers();
  await tab.sees('#history tbody tr:first-child', (await node.call('getblock', hash)).tx[0]);
  await page.click('#home');
  await tab.sees('.measures', /[^\d.]\d+ B\/s from this node/);
  await tab.sees('#mempool', 'It is empty');
});
