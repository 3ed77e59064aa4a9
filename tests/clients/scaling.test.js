// Two Dovetails behind HAProxy, set up as docs/guides/scaling.md says, with the consumer of docs/guides/payments.md.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'node:test';
import { startElectrum, verifiedHeights } from './electrum-wallet.js';
import { blocksOf } from './manual.js';
import { binary, eventually, freePort, lacking, Rig } from './rig.js';

const example = (language) => blocksOf('guides/scaling', language)[0];

class Cluster {
  ports = new Map();

  constructor(rig, node) {
    Object.assign(this, { rig, node });
  }

  /** Gives each address in an example a loopback port of its own. */
  async onLoopback(text) {
    const addresses = /\b\d+\.\d+\.\d+\.\d+:\d+/g;
    for (const [address] of text.matchAll(addresses)) {
      while (!this.ports.has(address)) {
        const port = await freePort();
        if (![...this.ports.values()].includes(port)) this.ports.set(address, port);
      }
    }
    return text.replace(addresses, (address) => `127.0.0.1:${this.ports.get(address)}`);
  }

  run(program, ...words) {
    return String(execFileSync(program, words, { cwd: this.rig.directory, stdio: 'pipe' }));
  }

  async startDovetail(name, host) {
    const settings = await this.onLoopback(example('toml').replaceAll('10.0.0.1', host));
    writeFileSync(join(this.rig.directory, `${name}.toml`), settings);
    return this.rig.launch(binary, ['run', '--config', `${name}.toml`, '--db', `${name}.db`, '--node', this.node.argument]);
  }

  async startBalancer() {
    const settings = await this.onLoopback(example('haproxy'));
    for (const line of settings.match(/^ *(bind|server) .*/gm)) assert.match(line, / 127\.0\.0\.1:\d+/);
    writeFileSync(join(this.rig.directory, 'haproxy.cfg'), settings);
    return this.rig.launch('haproxy', ['-db', '-n', '100', '-f', 'haproxy.cfg']);
  }
}

test('a wallet and a shop miss nothing while two Dovetails fail in turn', { skip: lacking('haproxy', 'electrum') }, async (t) => {
  const rig = new Rig();
  let over = false;
  t.after(() => {
    over = true;
    return rig.stop();
  });
  rig.certify('both');
  const node = await rig.simulatedNode('btc-regtest');
  const cluster = new Cluster(rig, node);
  let first = await cluster.startDovetail('first', '10.0.0.1');
  await eventually('the first Dovetail', () => first.log.includes('Electrum on'));
  const balancer = await cluster.startBalancer();
  const web = `127.0.0.1:${cluster.ports.get('0.0.0.0:8080')}`;
  await eventually('its history', async () => (await fetch(`http://${web}/health?require=history`)).ok);
  const direct = await fetch(`http://127.0.0.1:${cluster.ports.get('10.0.0.1:8080')}/healthz`);
  assert.match(await direct.text(), /expects a PROXY header/);

  const visitor = connect({ host: '127.0.0.1', port: cluster.ports.get('0.0.0.0:50001'), localAddress: '127.0.0.77' });
  await eventually('its address', () => cluster.run(binary, 'admin', 'clients', '--db', 'first.db').includes('127.0.0.77:'));
  visitor.destroy();

  const wallet = await startElectrum(rig, { port: cluster.ports.get('0.0.0.0:50002'), tls: true });
  await wallet('create');
  await wallet('load_wallet');
  const [address] = await wallet('listaddresses');

  const shopSql = (sql) => cluster.run('sqlite3', '-json', '-cmd', '.timeout 10000', 'shop.db', sql);
  shopSql(`CREATE TABLE account(address TEXT PRIMARY KEY, satoshis INTEGER DEFAULT 0); INSERT INTO account VALUES('${address}', 0)`);
  (async () => {
    for (; !over; await sleep(100)) await rig.launch('python3', ['-c', blocksOf('guides/payments', 'python').at(-1), 'shop.db', web]).ended;
  })();

  const expected = {};
  let height = 111;
  const pay = async () => { expected[await node.order('pay', address, 10_000)] = 0; };
  const mine = async (count) => {
    await node.order('mine', count);
    for (const txid in expected) expected[txid] ||= height + 1;
    height += count;
  };
  const bothCatchUp = () => eventually('the wallet and the shop', async () => {
    assert.deepEqual(await verifiedHeights(wallet), expected);
    const credits = JSON.parse(shopSql('SELECT txid, height FROM credit'));
    assert.deepEqual(Object.fromEntries(credits.map((each) => [each.txid, each.height])), expected);
    assert.deepEqual(JSON.parse(shopSql('SELECT satoshis FROM account')), [{ satoshis: 10_000 * credits.length }]);
    return true;
  });
  const turnsUp = (name, since) => eventually(`${name} to pass its check`, () => balancer.log.slice(since).includes(`Server web/${name} is UP`));

  await pay();
  await mine(2);
  await bothCatchUp();
  await eventually('the second to fail its check', () => balancer.log.includes('Server web/second is DOWN'));
  cluster.run(binary, 'backup', '--db', 'first.db', 'second.db');
  await pay();
  await mine(2);
  await cluster.startDovetail('second', '10.0.0.2');
  await turnsUp('second', 0);
  await bothCatchUp();

  // Both clients are still on the first. It dies amid a payment, and the last block is then undone.
  await pay();
  await mine(1);
  await eventually('the wallet to see it', async () => Object.values(await verifiedHeights(wallet)).includes(height));
  await pay();
  const logged = balancer.log.length;
  first.kill('SIGKILL');
  await first.ended;
  await node.order('undo');
  for (const txid in expected) if (expected[txid] === height) expected[txid] = 0;
  height += 1;
  await mine(2);
  await bothCatchUp();

  // The first catches up from its own file. The second keeps running, but loses its node.
  await eventually('the first to fail its check', () => balancer.log.slice(logged).includes('Server web/first is DOWN'));
  first = await cluster.startDovetail('first', '10.0.0.1');
  await turnsUp('first', logged);
  cluster.run(binary, 'admin', 'node', 'remove', 'simulated', '--db', 'second.db');
  await pay();
  await mine(2);
  await bothCatchUp();

  const spent = await wallet('payto', { destination: address, amount: '!', feerate: 10 });
  assert.equal(await wallet('broadcast', { tx: spent }), await node.order('mempool'));
});
