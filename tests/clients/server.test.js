// HTTP itself, monitoring, and the limits.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { after, before, test } from 'node:test';
import WebSocket from 'ws';
import { eventually, freePort, Rig } from './rig.js';

const rig = new Rig();
let server;

before(async () => {
  const node = await rig.litecoind();
  await node.mine(900);
  server = await rig.run([node.argument]);
  await server.synced();
});
after(() => rig.stop());

const NAMES = { query: '{ node { name } }' };
const ANSWER = { data: { node: [{ name: 'real' }] } };
const thirty = (make) => Array.from({ length: 30 }, (_, i) => make(i)).join(' ');
const NEVER = `{_or: [${thirty((i) => `{block: {transactions: {transaction: {size_bytes: {_eq: "${i}"}}}}}`)}]}`;
/** Reads every block 27,000 times, in questions that differ, so that no answer is remembered. */
const ENDLESS = `{ node { ${thirty((i) => `a${i}: accepted_blocks(limit: 1) { node { ...scans } }`)} } }
  fragment scans on node { ${thirty((i) => `b${i}: accepted_blocks(where: ${NEVER}) { node_internal_id }`)} }`;

const codeOf = (response) => response.errors[0].extensions.code;
const metric = async (name) => Number(
  (await (await fetch(`${server.origin}/metrics`)).text()).match(new RegExp(`^dovetail_${name}\\S* (.*)$`, 'm'))[1]);

async function openSocket(context) {
  const socket = new WebSocket(server.socketUrl, 'graphql-transport-ws');
  context.after(() => socket.terminate());
  socket.messages = [];
  socket.on('message', (text) => socket.messages.push(JSON.parse(text)));
  await once(socket, 'open');
  return socket;
}

test('batches, GET and bad requests', async () => {
  const [good, bad] = await server.post([NAMES, { query: 7 }]);
  assert.deepEqual([good, codeOf(bad)], [ANSWER, 'parse-failed']);
  assert.equal(codeOf(await server.post(Array(51).fill(NAMES))), 'limit-exceeded');
  const get = async (query) => (await fetch(`${server.url}?${new URLSearchParams({ query })}`)).json();
  assert.deepEqual(await get(NAMES.query), ANSWER);
  assert.equal(codeOf(await get('mutation { __typename }')), 'validation-failed');
  const send = (body) => fetch(server.url, { method: 'POST', body });
  assert.deepEqual(await (await send(`\ufeff${JSON.stringify(NAMES)}\r\n`)).json(), ANSWER);
  const garbled = await send('{"query": ');
  assert.deepEqual([garbled.status, codeOf(await garbled.json())], [200, 'invalid-json']);
  const huge = await send(' '.repeat(4_000_001));
  assert.deepEqual([huge.status, codeOf(await huge.json())], [413, 'limit-exceeded']);
  assert.equal((await fetch(`${server.origin}/elsewhere`)).status, 404);
});

test('a page of this machine may call it without credentials, and one of another site may not', async () => {
  const headers = { origin: 'http://localhost:3000', 'access-control-request-headers': 'content-type' };
  const preflight = await fetch(server.url, { method: 'OPTIONS', headers });
  assert.equal(preflight.status, 204);
  assert.equal(preflight.headers.get('access-control-allow-headers'), 'content-type');
  const answer = await fetch(server.url, { method: 'POST', headers, body: '{}' });
  assert.equal(answer.headers.get('access-control-allow-origin'), headers.origin);
  assert.equal(answer.headers.get('access-control-allow-credentials'), null);
  const stranger = await fetch(server.url, { method: 'POST', headers: { origin: 'https://wallet.example' }, body: '{}' });
  assert.deepEqual([stranger.status, codeOf(await stranger.json())], [403, 'forbidden-origin']);
});

test('promtool accepts the metrics', async () => {
  const input = await (await fetch(`${server.origin}/metrics`)).text();
  const { status, stderr, error } = spawnSync('promtool', ['check', 'metrics'], { input });
  assert.equal(status, 0, error ?? String(stderr));
  assert.equal(await metric('node_tip_height'), 1005);
  assert.equal(await metric('node_saved_blocks'), 1006);
});

test('without its node a server is alive, unhealthy and unable to send', async () => {
  const lonely = await rig.run([`absent:127.0.0.1:${await freePort()}:bch-regtest`]);
  const health = await fetch(`${lonely.origin}/health`);
  const { following_tip, history_complete } = await health.json();
  assert.deepEqual([health.status, following_tip, history_complete], [503, false, false]);
  const { transaction: [{ encoded_hex }] } = await server.data('{ transaction(limit: 1) { encoded_hex } }');
  const { send_transaction } = await lonely.data(`mutation {
    send_transaction(request: {node_internal_id: 1, encoded_hex: "${encoded_hex}"}) { validation_success transmission_success }
  }`);
  assert.deepEqual(send_transaction, { validation_success: true, transmission_success: false });
});

test('slow queries run out of time while quick ones are served', async () => {
  let ended = 0;
  const slow = Array.from({ length: 12 }, () => server.post({ query: ENDLESS }).finally(() => ++ended));
  await eventually('the slow lane', async () => await metric('slow_queries_total') >= 12);
  assert.deepEqual(await server.post(NAMES), ANSWER);
  assert.equal(ended, 0);
  for (const response of await Promise.all(slow)) assert.equal(codeOf(response), 'time-limit-exceeded');
});

test('past the limit an idle connection is told so, and a new client is served', async (context) => {
  let told = '';
  const idle = Array.from({ length: 520 }, () => connect(server.port, '127.0.0.1')
    .on('error', () => {}).on('data', (text) => { told = String(text); }));
  context.after(() => idle.forEach((socket) => socket.destroy()));
  await eventually('a refusal', () => /^HTTP\/1.1 503.*limit of 512 connections/s.test(told));
  const newcomer = connect(server.port, '127.0.0.1').end('GET /healthz HTTP/1.0\r\n\r\n');
  assert.match(String(await once(newcomer, 'data')), /^HTTP\/1.0 200/);
});

test('a WebSocket past the limit is refused, and requests go on', async (context) => {
  for (let i = 0; i < 400; ++i) (await openSocket(context)).send('{"type":"connection_init"}');
  await assert.rejects(openSocket(context), /503/);
  assert.deepEqual(await server.post(NAMES), ANSWER);
});

test('a subscription past the limit is refused, and closing frees them all', async (context) => {
  const socket = await eventually('room', () => openSocket(context));
  socket.send('{"type":"connection_init"}');
  for (let id = 0; id <= 100; ++id) {
    socket.send(JSON.stringify({ type: 'subscribe', id: String(id), payload: { query: 'subscription { node { name } }' } }));
  }
  await eventually('every answer', () => socket.messages.length === 102);
  const refused = socket.messages.filter((message) => message.type === 'error');
  assert.deepEqual(refused.map(({ id, payload }) => [id, payload[0].extensions.code]), [['100', 'limit-exceeded']]);
  socket.terminate();
  await eventually('none left', async () => await metric('subscriptions') === 0);
});

test("protocol faults close a socket with the protocol's codes", async (context) => {
  const init = '{"type":"connection_init"}';
  const start = '{"type":"subscribe","id":"1","payload":{"query":"subscription { node { name } }"}}';
  for (const [code, ...texts] of [[4400, '{'], [4400, '[]'], [4401, start], [4429, init, init], [4409, init, start, start]]) {
    const socket = await openSocket(context);
    for (const text of texts) socket.send(text);
    assert.equal((await once(socket, 'close'))[0], code);
  }
});

test('it stops cleanly with a query running and a subscription open', async (context) => {
  const socket = await openSocket(context);
  socket.send('{"type":"connection_init"}');
  socket.send(JSON.stringify({ type: 'subscribe', id: '1', payload: { query: `subscription ${ENDLESS}` } }));
  const before = await metric('slow_queries_total');
  const abandoned = server.post({ query: ENDLESS });
  await eventually('the slow lane', async () => await metric('slow_queries_total') > before);
  server.child.kill('SIGINT');
  assert.deepEqual(await server.child.ended, [0, null], server.child.log);
  assert.equal(codeOf(await abandoned), 'server-busy');
});
