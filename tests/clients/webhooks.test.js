// Webhooks as a shop gets them: checked by the reference library, and credited by the manual's receiver.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { decodeHdPublicKey, deriveHdPathRelative, encodeCashAddress, hash160 } from '@bitauth/libauth';
import { Webhook } from 'standardwebhooks';
import { blocksOf } from './manual.js';
import { binary, eventually, freePort, lacking, Rig } from './rig.js';

// The master key of BIP32's first test vector, with the prefix of test networks.
const key = 'tpubD6NzVbkrYhZ4XgiXtGrdW5XDAPFCL9h7we1vwNCpn8tGbBcgfVYjXyhWo4E1xkh56hjod1RhGjxbaTLV3X4FyWuejifB9jusQ46QzG87VKp';
const newSecret = () => `whsec_${randomBytes(32).toString('base64')}`;

function addressAt(path) {
  const { publicKey } = deriveHdPathRelative(decodeHdPublicKey(key).node, path);
  return encodeCashAddress({ prefix: 'bchreg', type: 'p2pkh', payload: hash160(publicKey) }).address;
}

/** A node, the shop's files, and ways to start Dovetail and receivers. */
async function openShop(context) {
  const rig = new Rig();
  context.after(() => rig.stop());
  const file = (name) => join(rig.directory, name);
  const node = await rig.simulatedNode('bch-regtest');
  const secret = newSecret();
  const port = await freePort();
  writeFileSync(file('shop.secret'), `${secret}\n`);
  writeFileSync(file('shop.descriptor'), `pkh(${key}/<0;1>/*)\n`);
  const hook = (name, url, more = '') =>
    `[[webhook]]\nname = "${name}"\nurl = "${url}"\nsecret_file = "shop.secret"\nwallet = "shop.descriptor"\nfrom = 0\n${more}\n`;
  const start = (settings, ...words) => {
    writeFileSync(file('d.toml'), `[http]\nlisten = ${port}\n${settings}`);
    return rig.launch(binary, ['run', '--config', 'd.toml', '--node', node.argument, ...words]);
  };
  const ask = (...words) =>
    execFileSync(binary, [...words, '--config', 'd.toml'], { cwd: rig.directory, encoding: 'utf8', stdio: 'pipe' });
  const status = () => JSON.parse(ask('admin', 'webhooks', '--json')).webhooks;

  /** `answer` is given each response and the request's number. A bad signature fails the test. */
  const receiver = async (answer = (response) => response.end(), tls = undefined) => {
    const requests = [];
    const handle = async (request, response) => {
      const body = await text(request);
      const event = new Webhook(secret).verify(body, request.headers);
      requests.push({ ...event, body, headers: request.headers, path: request.url, time: Date.now() });
      answer(response, requests.length);
    };
    const server = (tls ? createTlsServer(tls, handle) : createServer(handle)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    context.after(() => { server.close(); server.closeAllConnections(); });
    const heard = async (count) => eventually(`request ${count}`, () => requests[count - 1]);
    return { requests, heard, host: `127.0.0.1:${server.address().port}` };
  };
  const pay = (path, satoshis) => node.order('pay', addressAt(path), satoshis);
  return { rig, file, node, secret, port, hook, start, ask, status, receiver, pay };
}

test('the reference library verifies a payment, its mining and its undoing', async (context) => {
  const shop = await openShop(context);
  const older = newSecret();
  writeFileSync(shop.file('shop.secret'), `\ufeff${older}\r\n${shop.secret}\r\n`);
  writeFileSync(shop.file('orders.csv'), 'order;address\r\n');
  const { requests, heard, host } = await shop.receiver();
  shop.start(shop.hook('shop', `http://${host}/paid`, 'addresses = "orders.csv"'));
  const txid = await shop.pay('0/17', 5000);
  const { type, timestamp, data, body, headers } = await heard(1);
  assert.deepEqual([type, data.transaction_hash, data.path, data.is_change, data.value_satoshis, data.height],
    ['payment', txid, '0/17', false, 5000, null]);
  assert.ok(Math.abs(Date.parse(timestamp) - Date.now()) < 120_000);
  assert.equal(headers['content-type'], 'application/json');
  new Webhook(older).verify(body, headers);
  assert.throws(() => new Webhook(newSecret()).verify(body, headers));

  await shop.node.order('mine', 1);
  assert.equal((await heard(2)).data.height, 112);
  await shop.node.order('undo');
  await heard(4);
  assert.deepEqual(requests.map((each) => [each.type, each.data.height]),
    [['payment', null], ['payment', 112], ['rewind', 111], ['payment', null]]);

  await shop.pay('5/5', 700);
  appendFileSync(shop.file('orders.csv'), `#1001;${addressAt('5/5')}\r\n`);
  assert.equal((await heard(5)).data.value_satoshis, 700);
  assert.equal(new Set(requests.map((each) => each.headers['webhook-id'])).size, 5);
});

test('a failure is retried with its id, also after a kill, and shows no secret', async (context) => {
  const shop = await openShop(context);
  const elsewhere = await shop.receiver();
  const { requests, heard, host } = await shop.receiver((response, count) => {
    if (count === 1) response.writeHead(429, { 'retry-after': '2' });
    if (count === 2) response.writeHead(307, { location: `http://${elsewhere.host}/` });
    if (count !== 3) response.end();
  });
  const settings = shop.hook('shop', `http://till:hunter2@${host}/paid?token=swordfish`);
  const first = shop.start(settings, '--record', 'run.trace');
  await shop.pay('0/0', 1000);
  await heard(1);
  await shop.pay('0/1', 2000);
  await heard(3);
  assert.ok(requests[1].time - requests[0].time >= 1990);
  assert.equal(requests[0].headers.authorization, `Basic ${btoa('till:hunter2')}`);
  assert.equal(requests[0].path, '/paid?token=swordfish');
  const metrics = await eventually('the metrics', async () => {
    const page = await (await fetch(`http://127.0.0.1:${shop.port}/metrics`)).text();
    return page.includes('dovetail_webhook_failures_total{webhook="shop"} 2') && page;
  });
  assert.match(metrics, /dovetail_webhook_lag_seconds\{webhook="shop"\} [1-9]/);
  assert.match(metrics, /dovetail_webhook_last_error\{.*status 307.*\} 1/);
  const shown = shop.ask('status') + shop.ask('admin', 'webhooks');
  assert.match(shown, /webhook shop .* 2 waiting .*\n.*redirects are not followed/);

  // It stops although the receiver has yet to answer.
  shop.ask('admin', 'stop');
  await first.ended;
  const second = shop.start(settings);
  await heard(5);
  assert.deepEqual(requests.map((each) => each.data.value_satoshis), [1000, 1000, 1000, 1000, 2000]);
  assert.equal(new Set(requests.slice(0, 4).map((each) => each.headers['webhook-id'] + each.body)).size, 1);
  assert.equal(elsewhere.requests.length, 0);

  await eventually('an empty queue', () => shop.status()[0].waiting === 0);
  second.kill('SIGKILL');
  await second.ended;
  shop.start(settings);
  await shop.pay('0/2', 3000);
  await eventually('the next payment', () => requests.at(-1).data.value_satoshis === 3000);
  assert.equal(new Set(requests.map((each) => each.headers['webhook-id'])).size, 3);

  const said = first.log + second.log + metrics + shown + readFileSync(shop.file('run.trace'), 'latin1');
  assert.match(first.log, /webhook shop: .*status 429/);
  for (const secret of ['hunter2', 'swordfish', shop.secret.slice(6, 26), key.slice(20, 40)]) assert.ok(!said.includes(secret), secret);
});

test('a certificate must be trusted, and must name the host', { skip: lacking('openssl') }, async (context) => {
  const shop = await openShop(context);
  const cert = shop.rig.certify('shop');
  const { requests, heard, host } = await shop.receiver(undefined, { cert, key: readFileSync(shop.file('key.pem')) });
  const trust = 'ca_file = "cert.pem"';
  await shop.pay('0/0', 1000);
  shop.start(shop.hook('untrusted', `https://${host}/untrusted`) +
    shop.hook('misnamed', `https://${host.replace('127.0.0.1', 'localhost')}/misnamed`, trust) +
    shop.hook('trusted', `https://${host}/trusted`, trust));
  await heard(1);
  await eventually('two refusals', () => shop.status().slice(0, 2).every((each) => /certificate/.test(each.problem)));
  assert.deepEqual(requests.map((each) => each.path), ['/trusted']);
});

test('a mistake in its files stops the start, and quotes no key', async (context) => {
  const shop = await openShop(context);
  const good = shop.hook('shop', 'http://127.0.0.1:1/');
  writeFileSync(shop.file('short.secret'), 'whsec_aHVudGVyMg==');
  writeFileSync(shop.file('mistyped'), `pkh(${key}/0/*)#aaaaaaaa`);
  for (const [settings, cause] of [
    [good.replace('shop.secret', 'short.secret'), /24 to 64 bytes/],
    [good.replace('shop.descriptor', key), /cannot read the wallet's file/],
    [good.replace('shop.descriptor', 'mistyped'), /checksum/],
    [`${good}nodes = ["other"]`, /no node is called "other"/],
  ]) {
    const child = shop.start(settings);
    assert.notEqual((await once(child, 'close'))[0], 0);
    assert.match(child.log, cause);
    assert.doesNotMatch(child.log, new RegExp(`aHVudGVy|${key.slice(20, 40)}`));
  }
});

test("the manual's receiver credits each payment once, and takes back what is undone", { skip: lacking('python3') }, async (context) => {
  const shop = await openShop(context);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/paid`;
  const listen = () => shop.rig.launch('python3', ['-c', blocksOf('guides/payments', 'python')[0], String(port)]);
  const query = 'import sqlite3, json; print(json.dumps(list(sqlite3.connect("shop.db").execute("SELECT path, satoshis, height FROM payment ORDER BY path"))))';
  const has = (...rows) => eventually(JSON.stringify(rows), () => {
    assert.deepEqual(JSON.parse(execFileSync('python3', ['-c', query], { cwd: shop.rig.directory, stdio: 'pipe' })), rows);
    return true;
  });
  const receiver = listen();
  shop.start(blocksOf('guides/payments', 'toml')[0].replace(/^url = .*$/m, `url = "${url}"`).replace(/^from = .*$/m, 'from = 0'));
  await shop.pay('0/3', 1000);
  await has(['0/3', 1000, null]);
  await shop.pay('1/0', 9000);
  await shop.node.order('mine', 1);
  await has(['0/3', 1000, 112]);

  const forged = JSON.stringify({ type: 'rewind', data: { height: 0 } });
  const headers = (secret, date) => ({
    'webhook-id': 'msg_1', 'webhook-timestamp': Math.floor(date / 1000), 'webhook-signature': new Webhook(secret).sign('msg_1', date, forged),
  });
  for (const each of [{}, headers(newSecret(), new Date()), headers(shop.secret, new Date(Date.now() - 600_000))]) {
    assert.equal((await fetch(url, { method: 'POST', body: forged, headers: each })).status, 401);
  }

  receiver.kill('SIGKILL');
  await receiver.ended;
  await shop.node.order('undo');
  await shop.pay('0/4', 2000);
  listen();
  await has(['0/3', 1000, null], ['0/4', 2000, null]);
  await shop.node.order('mine', 1);
  await has(['0/3', 1000, 114], ['0/4', 2000, 114]);
});
