// Wallet libraries against the Esplora API. Each is given a loopback address, since its default is a public server.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import descriptors from '@bitcoinerlab/descriptors';
import { DiscoveryFactory } from '@bitcoinerlab/discovery';
import { ElectrumExplorer, EsploraExplorer } from '@bitcoinerlab/explorer';
import { esploraAt, sha256 } from './esplora.js';
import { eventually, lacking, Rig } from './rig.js';

describe('wallets on a real node', { skip: lacking('litecoind') }, () => {
  const rig = new Rig();
  let node, server, api;

  // The library knows only Bitcoin's regtest. It asks by script hash, which is the same on Litecoin's.
  const network = descriptors.networks.regtest;
  const masterNode = descriptors.BIP32.fromSeed(sha256('a wallet for the tests'), network);
  const chains = ['wpkh', 'shWpkh', 'pkh', 'tr'].flatMap((kind) => [0, 1].map((change) =>
    descriptors.scriptExpressions[`${kind}BIP32`]({ masterNode, network, account: 0, change, index: '*' })));
  const [segwit, segwitChange, nested, , legacy, , taproot] = chains;
  const outputAt = (descriptor, index) => new descriptors.Output({ descriptor, index, network });
  const pay = async (descriptor, index, coins) => {
    const script = Buffer.from(outputAt(descriptor, index).getScriptPubKey()).toString('hex');
    const txid = await node.call('sendtoaddress', (await node.call('decodescript', script)).addresses[0], coins);
    await api.holds(txid);
    return txid;
  };
  const mine = async (count = 1) => api.reaches((await node.mine(count)).at(-1));

  const explorers = {
    esplora: () => new EsploraExplorer({ url: api.base, requestQueueParams: { maxConcurrentTasks: 10 } }),
    electrum: () => new ElectrumExplorer({ host: '127.0.0.1', port: server.ports.tcp, protocol: 'tcp', network }),
  };
  async function restored(protocol, use) {
    const explorer = explorers[protocol]();
    await explorer.connect();
    try {
      const discovery = new (DiscoveryFactory(explorer, network).Discovery)();
      await discovery.fetch({ descriptors: chains, gapLimit: 4 });
      return await use(discovery);
    } finally {
      explorer.close();
    }
  }
  const holdings = (discovery) => ({
    balance: discovery.getBalance({ descriptors: chains }),
    confirmed: discovery.getBalance({ descriptors: chains, txStatus: 'CONFIRMED' }),
    utxos: [...discovery.getUtxos({ descriptors: chains })].sort(),
    history: discovery.getHistory({ descriptors: chains }).map(({ blockHeight, txHex }) => `${blockHeight} ${txHex}`).sort(),
    next: chains.map((descriptor) => discovery.getNextIndex({ descriptor })),
  });

  before(async () => {
    rig.certify('wallet test');
    node = await rig.litecoind();
    server = await rig.electrumServer(node, ['tcp']);
    api = esploraAt(`${server.origin}/api`);
  });
  after(() => rig.stop());

  test('discovery restores over Esplora what it restores over Electrum', async () => {
    // One script has more than a page.
    for (let count = 1; count <= 27; ++count) {
      await pay(segwit, 0, 0.01);
      if (count % 9 === 0) await mine();
    }
    for (const chain of [segwit, nested, legacy, taproot]) await pay(chain, 3, 1);
    await mine();
    await pay(segwit, 6, 0.5);
    const seen = await restored('esplora', holdings);
    assert.equal(seen.confirmed, 427_000_000);
    assert.equal(seen.balance, 477_000_000);
    assert.equal(seen.history.length, 32);
    assert.deepEqual(seen, await restored('electrum', holdings));
  });

  test('discovery spends over Esplora, from every kind of script', async () => {
    const txid = await restored('esplora', async (discovery) => {
      const psbt = new descriptors.Psbt({ network });
      const finishers = [segwit, nested, legacy, taproot].map((descriptor) => {
        const [utxo] = discovery.getUtxos({ descriptor, index: 3 });
        return outputAt(descriptor, 3).updatePsbtAsInput({ psbt, txHex: discovery.getTxHex({ utxo }), vout: Number(utxo.split(':')[1]) });
      });
      outputAt(segwitChange, 0).updatePsbtAsOutput({ psbt, value: 399_900_000n });
      descriptors.signers.signBIP32({ psbt, masterNode });
      for (const finish of finishers) finish({ psbt });
      await discovery.push({ txHex: psbt.extractTransaction().toHex() });
      return psbt.extractTransaction().getId();
    });
    assert.ok((await node.call('getrawmempool')).includes(txid));
    assert.equal((await api.json(`/tx/${txid}`)).fee, 100_000);
    for (const isMined of [false, true]) {
      const seen = await restored('esplora', holdings);
      assert.equal(seen.balance, 476_900_000);
      assert.deepEqual(seen, await restored('electrum', holdings));
      assert.equal(seen.confirmed === seen.balance, isMined);
      await mine();
    }
  });

  test("a refused broadcast ends with the node's verdict", async () => {
    const [coin] = await node.call('listunspent');
    const spend = async (fee) => (await node.call('signrawtransactionwithwallet', await node.call('createrawtransaction',
      [coin], { [await node.call('getnewaddress')]: (coin.amount - fee).toFixed(8) }))).hex;
    const post = (body) => fetch(`${api.base}/tx`, { method: 'POST', body });
    const wasteful = await post(await spend(0.5));
    assert.equal(wasteful.status, 400);
    assert.match(await wasteful.text(), /^sendrawtransaction RPC error: .*50,000,000 satoshis exceeds the maximum/);
    assert.equal((await post(await spend(0.001))).status, 200);
    await mine();
    assert.equal((await post(await spend(0.002))).status, 400);
  });

  test("blocks, witnesses and merkle blocks are the node's", async () => {
    for (let height = 105; height <= await node.call('getblockcount'); ++height) {
      const hash = await api.text(`/block-height/${height}`);
      const [ours, theirs] = [await api.json(`/block/${hash}`), await node.call('getblock', hash, 2)];
      for (const key of ['height', 'version', 'size', 'weight', 'mediantime', 'nonce', 'previousblockhash']) assert.equal(ours[key], theirs[key], key);
      assert.equal(ours.difficulty.toPrecision(12), theirs.difficulty.toPrecision(12));
      for (const { txid, weight, vin } of theirs.tx) {
        const shown = await api.json(`/tx/${txid}`);
        assert.equal(shown.weight, weight);
        assert.deepEqual(shown.vin.map((input) => input.witness), vin.map((input) => input.txinwitness));
        assert.equal(await api.text(`/tx/${txid}/merkleblock-proof`), await node.call('gettxoutproof', [txid], hash));
      }
    }
  });

  // The requests of LDK's lightning-transaction-sync, for one watched transaction and one watched output.
  async function syncAsLdk(known, txid, output) {
    const tip = await api.text('/blocks/tip/hash');
    const events = [];
    for (const [each, block] of known) {
      if ((await api.json(`/block/${block}/status`)).in_best_chain) continue;
      known.delete(each);
      events.push(`unconfirmed ${each}`);
    }
    assert.equal(await api.text(`/block/${tip}/header`), await node.call('getblockheader', tip, false));
    assert.deepEqual(await api.json(`/block/${tip}/status`), { in_best_chain: true, height: await node.call('getblockcount'), next_best: null });
    const confirm = async (each, expectedBlock) => {
      const reply = await fetch(`${api.base}/tx/${each}/merkleblock-proof`);
      if (reply.status === 404) return assert.equal(expectedBlock, undefined);
      const proof = await reply.text();
      assert.deepEqual(await node.call('verifytxoutproof', proof), [each]);
      const block = sha256(sha256(Buffer.from(proof.slice(0, 160), 'hex'))).reverse().toString('hex');
      assert.equal(block, expectedBlock ?? block);
      assert.equal((await api.bytes(`/tx/${each}/raw`)).toString('hex'), await node.call('getrawtransaction', each, false, block));
      if (!known.has(each)) events.push(`confirmed ${each} at ${(await api.json(`/block/${block}/status`)).height}`);
      return known.set(each, block);
    };
    await confirm(txid);
    const spend = await api.json(`/tx/${txid}/outspend/${output}`);
    if (spend.status?.confirmed) await confirm(spend.txid, spend.status.block_hash);
    assert.equal(await api.text('/blocks/tip/hash'), tip);
    return events;
  }

  test("LDK's requests follow a channel's funding and closing through a reorganisation", async () => {
    const address = await node.call('getnewaddress', '', 'bech32');
    const funding = await node.call('sendtoaddress', address, 1);
    const { vout } = (await node.call('listunspent', 0, 0, [address]))[0];
    const known = new Map();
    const sync = () => syncAsLdk(known, funding, vout);
    await api.holds(funding);
    assert.deepEqual(await sync(), []);
    await mine();
    const height = await node.call('getblockcount');
    assert.deepEqual(await sync(), [`confirmed ${funding} at ${height}`]);

    const unsigned = await node.call('createrawtransaction', [{ txid: funding, vout }], { [address]: 0.999 });
    const closing = await node.call('sendrawtransaction', (await node.call('signrawtransactionwithwallet', unsigned)).hex);
    await mine();
    assert.deepEqual(await sync(), [`confirmed ${closing} at ${height + 1}`]);

    await node.call('invalidateblock', await node.call('getblockhash', height));
    for (let count = 0; count < 3; ++count) await node.call('generateblock', address, []);
    await api.reaches(await node.call('getbestblockhash'));
    assert.deepEqual(await sync(), [`unconfirmed ${funding}`, `unconfirmed ${closing}`]);
    await mine();
    assert.deepEqual(await sync(), [`confirmed ${funding} at ${height + 3}`, `confirmed ${closing} at ${height + 3}`]);
    assert.ok((await api.json('/fee-estimates'))[144] > 0);
  });
});

/** The package is built for bundlers, which join its two halves. */
async function loadBdk() {
  const glue = new URL('node_modules/bitcoindevkit/bitcoindevkit_bg.js', import.meta.url);
  const bdk = await import(glue);
  const code = readFileSync(new URL('bitcoindevkit_bg.wasm', glue));
  const { instance } = await WebAssembly.instantiate(code, { './bitcoindevkit_bg.js': bdk });
  bdk.__wbg_set_wasm(instance.exports);
  instance.exports.__wbindgen_start();
  return bdk;
}

describe('BDK', () => {
  const rig = new Rig();
  let bdk, node, api, client, wallet;

  const newWallet = () => {
    const { external, internal } = bdk.seed_to_descriptor(sha256('a wallet for BDK'), 'regtest', 'p2wpkh');
    return bdk.Wallet.create('regtest', external, internal);
  };
  const scan = async (scanned) => scanned.apply_update(await client.full_scan(scanned.start_full_scan(), 20, 5));
  const pay = (index, satoshis) => node.order('pay', wallet.peek_address('external', index).address.toString(), satoshis);
  const mine = async (order = ['mine', 1]) => api.reaches(await node.order(...order));
  const balances = ({ balance }) => [balance.confirmed.to_sat(), balance.total.to_sat()].map(Number);

  before(async () => {
    bdk = await loadBdk();
    node = await rig.simulatedNode('btc-regtest');
    const server = await rig.run([node.argument], '[mempool]\nreconcile_seconds = 5\n');
    await server.synced();
    api = esploraAt(`${server.origin}/api`);
    client = new bdk.EsploraClient(api.base);
    wallet = newWallet();
  });
  after(() => rig.stop());

  test('makes a full scan, through pages of confirmed and unconfirmed transactions', async () => {
    for (let count = 0; count < 60; ++count) await pay(0, 10_000);
    for (const index of [19, 38]) await pay(index, 1_000_000);
    await mine();
    for (let count = 0; count < 70; ++count) await pay(count < 69 ? 0 : 57, 1_000);
    await eventually('the mempool', async () => (await api.json('/mempool/txids')).length === 70);
    await scan(wallet);
    assert.deepEqual(balances(wallet), [2_600_000, 2_670_000]);
    assert.equal(wallet.transactions().length, 132);
    assert.equal(wallet.derivation_index('external'), 57);
    assert.equal(wallet.latest_checkpoint.hash, await api.text('/blocks/tip/hash'));
  });

  test('follows a reorganisation', async () => {
    const sync = async () => wallet.apply_update(await client.sync(wallet.start_sync_with_revealed_spks(), 5));
    await mine();
    await sync();
    assert.deepEqual(balances(wallet), [2_670_000, 2_670_000]);
    await mine(['undo']);
    await sync();
    assert.equal(balances(wallet)[0], 2_600_000);
    await mine();
    await sync();
    assert.deepEqual(balances(wallet), [2_670_000, 2_670_000]);
  });

  test('spends, and finds its change in a new scan', async () => {
    // The simulated node counts a witness in full.
    const rate = 3n * BigInt(Math.ceil((await client.get_fee_estimates()).get(2)));
    const payee = bdk.Address.from_string('bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080', 'regtest');
    const psbt = wallet.build_tx().fee_rate(new bdk.FeeRate(rate))
      .add_recipient(new bdk.Recipient(payee, bdk.Amount.from_sat(1_500_000n))).finish();
    assert.ok(wallet.sign(psbt));
    const fee = Number(psbt.fee().to_sat());
    const spend = psbt.extract_tx();
    const txid = spend.compute_txid().toString();
    await client.broadcast(spend);
    assert.equal(await node.order('mempool'), txid);
    const again = newWallet();
    await scan(again);
    assert.equal(balances(again)[1], 1_170_000 - fee);
  });
});
