// The proxy configuration that the package installs, with the settings that it asks of Dovetail.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { json, text } from 'node:stream/consumers';
import { test } from 'node:test';
import { createClient } from 'graphql-ws';
import WebSocket from 'ws';
import { blocksOf, root } from './manual.js';
import { eventually, freePort, lacking, Rig } from './rig.js';

const shipped = readFileSync(new URL('tools/packaging/haproxy.cfg', root), 'utf8');
const settings = shipped.match(/^#   \[http\]\n(#.*\n)*/m)[0].replace(/^# */gm, '');
const SITE = 'dovetail.example';
const ADDRESS = 'bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080';

/** Starts HAProxy on `configuration`, but on loopback and as this user. Returns a browser's way to it. */
async function startProxy(rig, configuration, server) {
  const port = await freePort();
  const local = configuration
    .replace(/^ *(user|group) haproxy\n/gm, '')
    .replace(':::443 v4v6', `127.0.0.1:${port}`)
    .replaceAll('127.0.0.1:8080', `127.0.0.1:${server.port}`)
    .replace('/etc/haproxy/dovetail.pem', 'cert.pem');
  for (const line of local.match(/^ *(bind|server) .*/gm)) assert.match(line, / 127\.0\.0\.1:\d+/);
  writeFileSync(join(rig.directory, `${port}.cfg`), local);
  rig.launch('haproxy', ['-db', '-f', `${port}.cfg`]);

  const options = ({ headers, ...rest } = {}) => ({
    ca: readFileSync(join(rig.directory, 'cert.pem')), servername: '', agent: false, auth: 'admin:sesame',
    headers: { host: SITE, origin: `https://${SITE}`, ...headers }, ...rest,
  });
  const ask = async (path, { body, ...rest } = {}) => {
    const sent = request(`https://127.0.0.1:${port}${path}`, { method: body ? 'POST' : 'GET', ...options(rest) });
    return (await once(sent.end(body && JSON.stringify(body)), 'response'))[0];
  };
  const status = async (path, more) => (await ask(path, more)).resume().statusCode;
  await eventually('the proxy', () => status('/', { auth: undefined }));
  return { port, options, ask, status };
}

test('the guide gives the settings that the file asks for', () => {
  assert.equal(blocksOf('guides/proxy', 'toml')[0], settings);
});

test('through the proxy', { skip: lacking('haproxy', 'openssl') }, async (t) => {
  const rig = new Rig();
  t.after(() => rig.stop());
  rig.certify(SITE);
  appendFileSync(join(rig.directory, 'cert.pem'), readFileSync(join(rig.directory, 'key.pem')));
  const node = await rig.simulatedNode('btc-regtest');
  const server = await rig.run([node.argument], settings.replace(/^\[http\]\nlisten.*\n/, ''));
  await server.synced();
  const hash = String(execFileSync('openssl', ['passwd', '-6', 'sesame'])).trim();
  const { port, options, ask, status } = await startProxy(rig, shipped.replace('password *', () => `password ${hash}`), server);
  const socketUrl = `wss://127.0.0.1:${port}/v1/graphql`;

  await t.test('nobody gets in until a password is set', async () => {
    const unedited = await startProxy(rig, shipped, server);
    for (const auth of ['admin:*', 'admin:', 'admin:sesame']) assert.equal(await unedited.status('/', { auth }), 401);
  });

  await t.test('a wrong or missing password is refused', async () => {
    for (const auth of [undefined, 'admin:wrong', 'other:sesame']) {
      for (const path of ['/', '/metrics', '/v1/graphql']) assert.equal(await status(path, { auth }), 401);
      const [refusal] = await once(new WebSocket(socketUrl, 'graphql-transport-ws', options({ auth })), 'error');
      assert.match(refusal.message, /401/);
    }
  });

  await t.test('an address that keeps guessing has to wait, and others do not', async () => {
    const localAddress = '127.0.0.66';
    for (let i = 0; i < 20; ++i) assert.equal(await status('/', { localAddress, auth: `admin:${i}` }), 401);
    assert.equal(await status('/', { localAddress }), 429);
    assert.equal(await status('/'), 200);
  });

  await t.test('the page and GraphQL answer', async () => {
    assert.match(await text(await ask('/')), /<title>.*Dovetail/);
    assert.equal(await status('/page/status'), 200);
    const answer = await ask('/v1/graphql', { body: { query: '{ node { name } }' } });
    assert.deepEqual(await json(answer), { data: { node: [{ name: 'simulated' }] } });
  });

  await t.test('another site is refused, under the address that the client really has', async () => {
    const headers = { origin: 'https://other.example', 'x-forwarded-for': '203.0.113.9' };
    assert.equal(await status('/page/status', { headers, localAddress: '127.0.0.77' }), 403);
    const [, client] = await eventually('the log line', () => server.child.log.match(/(\S+) was refused/));
    assert.match(client, /^127\.0\.0\.77\b/);
  });

  await t.test('a subscription and a payment stream hear of a new block', async (inner) => {
    const webSocketImpl = class extends WebSocket {
      constructor(url, protocol) { super(url, protocol, options()); }
    };
    const client = createClient({ url: socketUrl, webSocketImpl, retryAttempts: 0 });
    inner.after(() => client.dispose());
    const tips = client.iterate({ query: 'subscription { block(order_by: {height: desc}, limit: 1) { height } }' });
    const nextHeight = async () => Number((await tips.next()).value.data.block[0].height);
    const height = await nextHeight();

    const stream = await ask('/v1/payments', { body: { addresses: [ADDRESS], from: height, follow: true } });
    assert.equal(stream.statusCode, 200);
    const txid = await node.order('pay', ADDRESS, 10_000);
    await node.order('mine', 1);
    assert.equal(await nextHeight(), height + 1);
    let isMined = false;
    for await (const line of createInterface({ input: stream })) {
      isMined = line.includes(txid) && JSON.parse(line).height === height + 1;
      if (isMined) break;
    }
    stream.destroy();
    assert.ok(isMined);
  });
});
