// The page's wallet view, and where keys that are given to the page end up.

import assert from 'node:assert/strict';
import { after, before, beforeEach, test } from 'node:test';
import { kindOf } from '../../actors/http/page/keys.js';
import { Rig } from '../clients/rig.js';
import { skipWithout, Tab } from './browser.js';

skipWithout();
const rig = new Rig();
// The test vector of BIP 49, by Daniel Weigl: its seed, its account's keys, and its first address with that one's key.
const SEED = `${'abandon '.repeat(11)}about`;
const PRIVATE = 'uprv91G7gZkzehuMVxDJTYE6tLivdF8e4rvzSu1LFfKw3b2Qx1Aj8vpoFnHdfUZ3hmi9jsvPifmZ24RTN2KhwB8BfMLTVqaBReibyaFFcTP1s9n';
const PUBLIC = 'upub5EFU65HtV5TeiSHmZZm7FUffBGy8UKeqp7vw43jYbvZPpoVsgU93oac7Wk3u6moKegAEWtGNF8DehrnHtv21XXEMYRUocHqguyjknFHYfgY';
const FIRST = '2Mww8dCYPUpKHofjgcXcBCEGmniw9CoaiD2';
const FIRST_KEY = 'cULrpoZGXiuC19Uhvykx7NugygA3k86b3hmdCeyvHYQZSxojGyXJ';
let node, server, tab, page, requests;

before(async () => {
  [node, tab] = await Promise.all([rig.simulatedNode('ltc-regtest'), Tab.open()]);
  page = tab.page;
  page.on('request', (request) => requests.push(request));
  for (const coins of [1, 2.5, 0.5]) {
    await node.order('pay', FIRST, coins * 1e8);
    await node.order('mine', 6);
  }
  server = await rig.run([node.argument]);
  await server.synced();
});
beforeEach(() => { requests = []; });
after(() => tab.close().finally(() => rig.stop()));

/** All that outlives a request or a tab: URLs, the history, the browser's storage and the server's log. */
async function traces() {
  const kept = await page.evaluate(() => [
    window.navigation.entries().map(({ url }) => url), history.state, document.title, document.cookie, { ...localStorage }, { ...sessionStorage },
    [...document.links].map(({ href }) => href)]);
  return JSON.stringify([kept, requests.map((request) => request.url()), server.child.log]);
}

test('a public key opens its wallet, which follows the chain, and reaches no URL or storage', async () => {
  await tab.visit(server);
  await tab.search(PUBLIC);
  await tab.figure('Balance', '4.00000000 LTC');
  assert.deepEqual(await tab.texts('#history td:last-child'), ['4.00000000', '3.50000000', '1.00000000']);
  const steps = await page.locator('.balance rect').evaluateAll((areas) => areas.map((area) => area.getBBox()).map(({ x, height }) => [x, height]));
  assert.deepEqual(await tab.texts('.balance .amounts span'), ['4', '2', '0']);
  assert.deepEqual(steps.map(([, height]) => height), [25, 87.5, 100]);
  assert.ok(steps[0][0] < steps[1][0] && steps[1][0] < steps[2][0]);

  const next = await page.textContent('[data-key="Next address"] code');
  for (let i = 0; i < 27; i++) await node.order('pay', next, 1_000_000);
  await tab.figure('Balance', '+0.27000000 LTC unconfirmed');
  await tab.sees('.balance .fee', '4.27 LTC with the mempool');
  await tab.sees('#unspent', `0/1${next}`);
  assert.notEqual(await page.textContent('[data-key="Next address"] code'), next);
  await tab.fitsAPhone();
  await tab.isAccessible();
  for (const list of ['#history', '#unspent']) assert.equal(new Set(await tab.rowsOfAllPages(list)).size, 30);

  await page.click('#history td a');
  await tab.sees('h1', 'Transaction');
  await page.goBack();
  await tab.sees('.balance');
  assert.doesNotMatch(await traces(), /[ut]pub/);
  await page.reload();
  await tab.sees('.notice', 'forgets a wallet when it is reloaded');
});

test('an export is taken from a file or a paste, and a bad key names its cause', async () => {
  const exported = `# Receive and change\r\nsh(wpkh(${PUBLIC}/<0;1>/*))\r\n`;
  await tab.visit(server, { view: 'wallet' });
  await page.fill('#wallet-text', `${PUBLIC.slice(0, -1)}Z`);
  await page.click('#wallet-form button');
  await tab.sees('.notice.bad', 'checksum');
  await tab.fitsAPhone();
  await tab.isAccessible();
  await page.setInputFiles('#wallet-file', { name: 'wallet.txt', mimeType: 'text/plain', buffer: Buffer.from(`\uFEFF${exported}`) });
  await page.fill('#wallet-gap', '20');
  await page.click('#wallet-form button');
  await tab.sees('#chains', 'until 20 in a row were unused');

  await page.locator('#term').evaluate((box, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text', text);
    box.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
  }, exported);
  await tab.sees('#chains', 'until 1,000 in a row were unused');
  await tab.visit(server, { q: PUBLIC });
  await tab.sees('.balance');
  assert.doesNotMatch(await traces(), /[ut]pub/);
});

test('a private key or a seed is neither sent, kept nor shown', async () => {
  const fill = (text) => page.fill('#wallet-text', text).then(() => page.click('#wallet-form button'));
  const ways = [[tab.search, SEED], [tab.search, FIRST_KEY], [fill, `wpkh(${PRIVATE}/0/*)`], [(q) => tab.visit(server, { q }), PRIVATE]];
  for (const [give, secret] of ways) {
    await tab.visit(server, { view: 'wallet' });
    await page.locator('.notice').waitFor({ state: 'detached' });
    await give.call(tab, secret);
    await tab.sees('.notice.bad', 'may be a private key or a seed');
    const seen = [await traces(), await page.content(), await page.inputValue('#term'), await page.inputValue('#wallet-text'),
      requests.map((request) => request.postData())];
    assert.doesNotMatch(String(seen), /abandon|uprv|cULrpo/);
  }
});

test('a hash, which may be a private key, enters a URL only once it is found', async () => {
  const key = 'c9bdb49cfbaedca21c4b1f3a7803c34636b1d7dc55a717132443fc3f4c5867e8';
  await tab.visit(server);
  for (const [text, cause] of [[key, 'has this hash'], [key.slice(0, -1), 'This is not a hash']]) {
    await tab.search(text);
    await tab.sees('#nothing', cause);
    assert.doesNotMatch(await traces() + await page.content(), /c9bdb49c/);
  }
  const txid = await node.order('pay', FIRST, 1000);
  await tab.search(txid);
  await tab.sees('.subject', txid);
  assert.ok(page.url().includes(`#q=${txid}`));
  await page.goBack();
  await tab.sees('#nothing', 'This is not a hash');
});

test('secrets are told from searches however they are written', () => {
  const words = SEED.split(' ');
  const txid = 'f4184fc596403b9d638783cf57adfe4c75c605f6356fbc91338530e9831e9e16';
  const expected = {
    secret: [
      SEED.toUpperCase(), words.join(','), words.join('-'), words.join(''), words.map((word, i) => `${i + 1}.${word}`).join(' '),
      'あいこくしん\u3000'.repeat(12), '的'.repeat(12), txid + txid, '0'.repeat(48), `p2wpkh:${FIRST_KEY}`, FIRST_KEY.slice(0, -3),
      PRIVATE.slice(1), `sh(multi(1,${PUBLIC},${PRIVATE}))`, `{"xprv": "${PRIVATE}"}`, `bitcoin:${FIRST}?key=${FIRST_KEY}`],
    wallet: [` ${PUBLIC}\n`, PUBLIC.slice(0, 60), `[73c5da0a/49h/1h/0h]${PUBLIC}`, `addr(${FIRST})`, `raw(5${'1'.repeat(51)})`],
    search: [
      '', '2 500', txid, `0X${txid.toUpperCase()}:60`, `${txid.slice(0, 9)}O${txid.slice(10)}`, `script:${txid}${txid}`, FIRST,
      `litecoin:${FIRST}?message=thank you for all the lovely fish`, 'zprvq867323xt2tawhgx324p2cu7le8y2xquyg96t0k',
      'Bc1p5cyxnuxmeuwuvkwfem96lqzszd02n6xdcjrs20cac6yqjjwudpxqkedrcr'],
  };
  for (const [kind, texts] of Object.entries(expected)) assert.deepEqual(texts.filter((text) => kindOf(text) !== kind), []);
});
