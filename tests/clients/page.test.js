// The status page in Chromium, on the demo's chains.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { after, before, test } from 'node:test';
import { chromium } from 'playwright-core';
import { eventually, Rig } from './rig.js';

const rig = new Rig();
const complaints = [];
let server, browser, page;

before(async () => {
  server = await rig.demo();
  browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? String(execFileSync('which', ['chromium'])).trim(),
    args: ['--disable-gpu', '--disable-quic'],
  });
  page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (failure) => complaints.push(failure.message));
  page.on('request', (request) => request.url().startsWith(server.origin) || complaints.push(request.url()));
  await page.goto(server.origin);
  await server.synced();
});
after(async () => {
  await browser?.close();
  await rig.stop();
});

async function searchFor(term) {
  await page.fill('#term', term);
  await page.press('#term', 'Enter');
}

test('every node has a bar, and new blocks appear by themselves', async () => {
  const { node } = await server.data('{ node { name } }');
  await page.locator('.chain .saved').first().waitFor();
  assert.deepEqual(await page.locator('.chain strong').allTextContents(), node.map(({ name }) => name));
  const newest = () => page.locator('#blocks td a').first().textContent();
  const first = await newest();
  await eventually('a new block', async () => await newest() !== first);
  assert.ok(await page.locator('#transactions td a').count() > 0);
});

test('search opens a block, a transaction, an address and a token', async () => {
  const name = await page.inputValue('#view');
  const { output: [{ token_category, transaction }] } = await server.data(`query ($name: String) {
    output(limit: 1, where: {token_category: {_is_null: false},
                             transaction: {block_inclusions: {block: {accepted_by: {node: {name: {_eq: $name}}}}}}}) {
      token_category transaction { hash block_inclusions { block { height } } }
    }
  }`, { name });
  await searchFor(` ${transaction.block_inclusions[0].block.height} `);
  await page.locator('#found .block', { hasText: 'merkle root' }).waitFor();
  await searchFor(transaction.hash.slice(2).toUpperCase());
  await page.locator('#found .transaction', { hasText: transaction.hash.slice(2) }).waitFor();
  await page.locator('#found .transaction a[title^="bchreg:"]').last().click();
  await page.locator('#found .address', { hasText: 'balance satoshis' }).waitFor();
  await searchFor(token_category.slice(2));
  await page.locator('#found .token', { hasText: 'authchain length' }).waitFor();
});

test('markup from a node or a search stays text', async () => {
  const markup = '<img src=x onerror="window.ran=1">';
  await page.route('**/page/status', async (route) => {
    const status = await (await route.fetch()).json();
    status.nodes[0].user_agent = markup;
    await route.fulfill({ json: status });
  });
  await page.locator('.chain', { hasText: markup }).waitFor();
  await searchFor('<img src=x>');
  await page.locator('#found .problem', { hasText: '<img src=x>' }).waitFor();
  assert.equal(await page.locator('img').count(), 0);
  await page.unrouteAll({ behavior: 'wait' });
});

test('nothing failed or came from elsewhere', () => assert.deepEqual(complaints, []));
