// Wallets, against another implementation of descriptors and against a wallet of litecoind's own.

import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { BIP32, checksum, networks, Output } from '@bitcoinerlab/descriptors';
import { binary, eventually, lacking, Rig } from './rig.js';

const rig = new Rig();
after(() => rig.stop());

const digest = (text) => createHash('sha256').update(text).digest();
const master = (name) => BIP32.fromSeed(digest(name), networks.regtest);
const withChecksum = (descriptor) => `${descriptor}#${checksum(descriptor)}`;
const ask = async (server, body) => {
  const reply = await fetch(`${server.origin}/v1/wallet`, { method: 'POST', body: JSON.stringify(body) });
  return { status: reply.status, ...await reply.json() };
};
const run = (server, ...words) => spawnSync(binary, ['wallet', '--db', `${server.port}.db`, ...words],
  { cwd: rig.directory, encoding: 'utf8' });

function seededDescriptor(seed) {
  let drawn = 0;
  const below = (bound) => digest(`${seed}/${drawn++}`).readUInt32BE() % bound;
  const anyOf = (...choices) => choices[below(choices.length)];
  const hardened = anyOf('h', "'");
  const steps = () => Array.from({ length: below(3) }, () => `/${anyOf(below(10), below(2 ** 31))}`).join('');
  const paths = anyOf('', '/<0;1>');
  const key = () => {
    const root = master(`${seed}/${drawn++}`);
    const origin = anyOf('', `[${Buffer.from(root.fingerprint).toString('hex')}/48${hardened}/1${hardened}]`);
    return `${origin}${root.derivePath("48'/1'").neutered().toBase58()}${steps()}${paths}/*`;
  };
  const multisig = () => {
    const count = 2 + below(4);
    return `${anyOf('multi', 'sortedmulti')}(${1 + below(count)},${Array.from({ length: count }, key)})`;
  };
  const forms = [() => `pkh(${key()})`, () => `wpkh(${key()})`, () => `sh(wpkh(${key()}))`, () => `tr(${key()})`,
    () => `sh(${multisig()})`, () => `wsh(${multisig()})`, () => `sh(wsh(${multisig()}))`, () => `wsh(pk(${key()}))`];
  return { descriptor: withChecksum(forms[seed % forms.length]()), index: anyOf(below(100), below(2 ** 31)), paths };
}

test('seeded descriptors give the addresses that @bitcoinerlab/descriptors gives', async () => {
  const node = await rig.simulatedNode('btc-regtest');
  const server = await rig.run([node.argument]);
  await server.synced();
  for (let seed = 0; seed < 32; ++seed) {
    const { descriptor, index, paths } = seededDescriptor(seed);
    const theirs = (at, change) => new Output({
      descriptor, index: at, network: networks.regtest, allowMiniscriptInP2SH: true, ...(paths && { change }),
    }).getAddress();
    // The command derives few keys and the server many, which takes another way.
    assert.equal(run(server, descriptor, '--address', `${index}`).stdout, `${theirs(index, 0)}\n`, descriptor);
    const { chains } = await ask(server, { wallet: descriptor, gap: 20 });
    assert.deepEqual(chains.map((chain) => chain.next_address), (paths ? [0, 1] : [0]).map((change) => theirs(0, change)));
  }
});

test('a bare key gives out no address, and no key reaches a log, a trace, a metric or the status', async () => {
  const node = await rig.simulatedNode('btc-regtest');
  const trace = join(rig.directory, 'wallet.trace');
  const server = await rig.run([node.argument], '', ['--record', trace, '--record-bodies']);
  await server.synced();
  const admin = (...words) => execFileSync(binary, ['admin', ...words, '--db', `${server.port}.db`], { cwd: rig.directory });
  const secret = master('bare').toBase58();
  const key = master('bare').neutered().toBase58();

  const bare = await ask(server, { wallet: key, gap: 5 });
  assert.deepEqual(bare.chains.map((chain) => chain.next_address), Array(8).fill(null));
  const refused = run(server, key, '--address', '0');
  assert.equal(refused.status, 2);
  const choices = refused.stderr.trim().split('\n').slice(1).map((line) => line.trim());
  assert.deepEqual(choices, [`wpkh(${key}/<0;1>/*)`, `sh(wpkh(${key}/<0;1>/*))`, `pkh(${key}/<0;1>/*)`, `tr(${key}/<0;1>/*)`].map(withChecksum));

  const seed = [...Array(11).fill('abandon'), 'about'];
  for (const words of [[secret], [`wpkh(${secret}/0/*)`], seed, [seed.join(' ')]]) {
    const said = [run(server, ...words).stderr, JSON.stringify(await ask(server, { wallet: words.join(' ') }))];
    for (const text of said) assert.match(text, /Dovetail never takes/);
    for (const text of said) assert.doesNotMatch(text, new RegExp(`abandon|${secret.slice(20, 40)}`));
  }
  assert.equal((await fetch(`${server.origin}/v1/wallet`)).status, 405);
  const mistyped = await ask(server, { wallet: `wpkh(${key}/0/*)#00000000` });
  assert.equal(mistyped.status, 400);
  assert.match(mistyped.errors[0].message, /checksum is wrong/);

  const shown = [await (await fetch(`${server.origin}/metrics`)).text(), admin('status', '--json'), admin('inspect', 'http')];
  server.child.kill('SIGINT');
  await server.child.ended;
  const told = [...shown, server.child.log, readFileSync(trace)].join();
  assert.ok(!told.includes(key.slice(20, 60)) && !told.includes(secret.slice(20, 60)));
});

test('over missing blocks the server and the statement refuse, and what answers says so', async () => {
  const node = await rig.simulatedNode('btc-regtest');
  await node.order('mine', 5);
  const wallet = `wpkh(${master('partial').neutered().toBase58()}/0/*)`;
  const floor = '[scan]\nstart_height = 3\n';
  const strict = await rig.run([node.argument], floor);
  await strict.synced();
  const refused = await ask(strict, { wallet, gap: 5 });
  assert.deepEqual([refused.status, refused.errors[0].extensions.code], [503, 'incomplete-chain']);
  const statement = run(strict, wallet, '--csv');
  assert.deepEqual([statement.status, statement.stdout], [1, '']);
  assert.equal(JSON.parse(run(strict, wallet, '--gap', '5', '--json').stdout).complete, false);

  const lenient = await rig.run([node.argument], `allow_partial = true\n${floor}`);
  await lenient.synced();
  assert.equal((await ask(lenient, { wallet, gap: 5 })).complete, false);
});

test("after spends, bumps and a reorganisation, a wallet equals litecoind's own", { skip: lacking('litecoind') }, async () => {
  const node = await rig.litecoind(['-mempoolreplacement=1']);
  await node.call('createwallet', 'shop', false, true);
  const [shop, customer] = ['shop', 'test'].map(node.callWallet);
  const account = master('shop').derivePath("84'/1'/0'");
  for (const chain of [0, 1]) {
    const desc = withChecksum(`wpkh(${account.toBase58()}/${chain}/*)`);
    await shop('importmulti', [{ desc, range: 30, timestamp: 'now', internal: chain === 1 }]);
  }
  const wallet = join(rig.directory, 'shop.descriptor');
  writeFileSync(wallet, `${withChecksum(`wpkh(${account.neutered().toBase58()}/<0;1>/*)`)}\n`);
  const address = async (chain, index) => (await node.call('deriveaddresses',
    withChecksum(`wpkh(${account.neutered().toBase58()}/${chain}/${index})`)))[0];
  const stranger = await customer('getnewaddress');
  const mine = () => node.call('generatetoaddress', 1, stranger);
  let changes = 0;
  const spend = async (to, amount) => (await shop('send', [{ [to]: amount }], null, 'unset', null,
    { change_address: await address(1, changes++), replaceable: true })).txid;

  const server = await rig.run([node.argument]);
  const satoshis = (coins) => Math.round(coins * 1e8);
  const sum = (amounts) => amounts.reduce((total, each) => total + satoshis(each), 0);
  const compare = async () => {
    await node.call('syncwithvalidationinterfacequeue');
    const [tip, mempool] = [await node.call('getbestblockhash'), await node.call('getrawmempool')];
    const { mine: balances } = await shop('getbalances');
    const expected = [];
    for (const txid of new Set((await shop('listtransactions', '*', 1000)).map((entry) => entry.txid))) {
      const { amount, fee = 0, confirmations, blockheight = '', blocktime, details } = await shop('gettransaction', txid);
      if (confirmations < 1 && !mempool.includes(txid)) continue;
      const date = blocktime ? new Date(blocktime * 1000).toISOString().replace('T', ' ').slice(0, 19) : '';
      const isCoinbase = details.some((each) => each.category === 'immature');
      const net = isCoinbase ? sum(details.map((each) => each.amount)) : sum([amount, fee]);
      expected.push([txid, date, blockheight, -satoshis(fee) + 0, net].join());
    }
    const answer = await eventually('the same view', async () => {
      const view = await server.data('{ block(order_by: {internal_id: desc}) { hash } node_transaction { transaction { hash } } }');
      return view.block.some((block) => block.hash.endsWith(tip))
        && view.node_transaction.map((each) => each.transaction.hash.slice(2)).sort().join() === mempool.sort().join()
        && ask(server, { wallet: readFileSync(wallet, 'utf8'), gap: 20 });
    });
    assert.equal(answer.balance_satoshis, sum([balances.trusted, balances.untrusted_pending, balances.immature]));
    assert.equal(answer.immature_satoshis, satoshis(balances.immature));
    assert.deepEqual(
      answer.unspent_outputs.filter((coin) => !coin.is_immature).map((coin) => [coin.transaction_hash, coin.output_index, coin.address].join()).sort(),
      (await shop('listunspent', 0)).map((coin) => [coin.txid, coin.vout, coin.address].join()).sort());
    const rows = run(server, wallet, '--gap', '20', '--csv').stdout.split('\r\n').slice(1, -1).map((line) => line.split(','));
    assert.deepEqual(rows.map(([date, height, txid, , , fee, net]) => [txid, date, height, fee, net].join()).sort(), expected.sort());
    assert.equal(Number(rows.at(-1).at(-1)), answer.balance_satoshis);
    assert.deepEqual(JSON.parse(run(server, wallet, '--gap', '20', '--json').stdout).history, answer.history);
    const page = await ask(server, { wallet: readFileSync(wallet, 'utf8'), gap: 20, limit: 2, before: answer.history[0].transaction_hash });
    assert.deepEqual(page.history, answer.history.slice(1, 3));
    return answer;
  };

  for (const index of [0, 1, 1, 15, 28]) await customer('sendtoaddress', await address(0, index), 1 + index / 4);
  await node.call('generatetoaddress', 1, await address(0, 2));
  const funded = await compare();
  assert.equal(funded.chains[0].next_address, await address(0, 29));

  await spend(stranger, 0.3);
  await spend(await address(0, 3), 2.5);
  await mine();
  const slow = await spend(stranger, 1.1);
  await compare();
  await shop('bumpfee', slow);
  assert.ok((await compare()).history.every((entry) => entry.transaction_hash !== slow));

  // A customer's payment is mined, loses its block, and is replaced by one with a higher fee.
  const fickle = await customer('sendtoaddress', await address(0, 4), 0.7, '', '', false, true);
  const [stale] = await mine();
  await compare();
  await node.call('invalidateblock', stale);
  await customer('bumpfee', fickle);
  await mine();
  await mine();
  assert.ok((await compare()).history.every((entry) => entry.transaction_hash !== fickle));

  const then = JSON.parse(run(server, wallet, '--gap', '20', '--at', `${funded.tip_height}`, '--json').stdout);
  for (const key of ['balance_satoshis', 'immature_satoshis', 'unspent_outputs', 'history']) assert.deepEqual(then[key], funded[key]);
  assert.match(run(server, wallet, '--gap', '20').stdout, /^ +wpkh +receiving +7 +48 +29 /m);
});
