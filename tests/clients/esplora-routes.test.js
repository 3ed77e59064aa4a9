// The Esplora API through mempool.js, against its OpenAPI description, and on real blocks.

import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { after, before, describe, test } from 'node:test';
import mempoolJS from '@mempool/mempool.js';
import Ajv from 'ajv/dist/2020.js';
import { esploraAt, sha256 } from './esplora.js';
import { eventually, lacking, Rig } from './rig.js';

// The example of BIP 173, on regtest.
const address = 'bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080';
const script = '0014751e76e8199196d454941c45d1b3a323f1433bd6';
const scripthash = sha256(Buffer.from(script, 'hex')).toString('hex');
// The first key of BIP 32's first test vector, for test networks.
const wallet = 'wpkh(tpubD6NzVbkrYhZ4XgiXtGrdW5XDAPFCL9h7we1vwNCpn8tGbBcgfVYjXyhWo4E1xkh56hjod1RhGjxbaTLV3X4FyWuejifB9jusQ46QzG87VKp/<0;1>/*)';

describe('a simulated Bitcoin node', () => {
  const rig = new Rig();
  const mined = [];
  let node, server, api, hash, waiting;

  /** Spends the first output of a payment of 10,000 satoshis back to its script, for a fee of 500. */
  const spendOf = (txid) => `0200000001${Buffer.from(txid, 'hex').reverse().toString('hex')}00000000020101ffffffff011c2500000000000016${script}00000000`;

  before(async () => {
    node = await rig.simulatedNode('btc-regtest');
    server = await rig.run([node.argument]);
    await server.synced();
    api = esploraAt(`${server.origin}/api`);
    for (let count = 0; count < 80; ++count) mined.push(await node.order('pay', address, 10_000));
    hash = await node.order('mine', 1);
    waiting = await node.order('pay', address, 7_000);
    await api.reaches(hash);
    await api.holds(waiting);
  });
  after(() => rig.stop());

  describe('mempool.js', () => {
    const client = () => mempoolJS({ hostname: `127.0.0.1:${server.port}`, protocol: 'http', config: { proxy: false } }).bitcoin;

    test('reads an address, and pages through its history', async () => {
      const { addresses } = client();
      const totals = await addresses.getAddress({ address });
      assert.deepEqual([totals.chain_stats.funded_txo_sum, totals.mempool_stats.funded_txo_sum], [800_000, 7_000]);
      const pages = [await addresses.getAddressTxs({ address })];
      while (pages.at(-1).length > 0) pages.push(await addresses.getAddressTxs({ address, after_txid: pages.at(-1).at(-1).txid }));
      assert.deepEqual(pages.map((page) => page.length), [26, 50, 5, 0]);
      assert.deepEqual(pages.flat().map((each) => each.txid), [...mined, waiting].reverse());
      assert.equal((await addresses.getAddressTxsChain({ address }))[0].txid, mined.at(-1));
      assert.deepEqual((await addresses.getAddressTxsMempool({ address })).map((each) => each.txid), [waiting]);
      assert.equal((await addresses.getAddressTxsUtxo({ address })).length, 81);
    });

    test('reads blocks', async () => {
      const { blocks, difficulty } = client();
      assert.equal(await blocks.getBlocksTipHash(), hash);
      assert.equal(await blocks.getBlocksTipHeight(), 112);
      assert.equal(await blocks.getBlockHeight({ height: 112 }), hash);
      const block = await blocks.getBlock({ hash });
      assert.deepEqual([block.tx_count, block.extras.totalInputs], [81, 80]);
      assert.equal(block.extras.header, await blocks.getBlockHeader({ hash }));
      assert.deepEqual((await blocks.getBlocks({}))[0], block);
      assert.deepEqual((await blocks.getBlocks({ start_height: 20 })).map((each) => each.height), Array.from({ length: 15 }, (_, at) => 20 - at));
      assert.deepEqual(await blocks.getBlockStatus({ hash: block.previousblockhash }), { in_best_chain: true, height: 111, next_best: hash });
      assert.deepEqual((await blocks.getBlockTxids({ hash })).slice(1), mined);
      assert.equal(await blocks.getBlockTxid({ hash, index: 80 }), mined[79]);
      assert.equal((await blocks.getBlockTxs({ hash }))[0].vin[0].is_coinbase, true);
      assert.deepEqual((await blocks.getBlockTxs({ hash, start_index: 75 })).map((each) => each.txid), mined.slice(74));
      assert.ok((await blocks.getBlockRaw({ hash })).length > 0);
      const adjustment = await difficulty.getDifficultyAdjustment();
      assert.deepEqual([adjustment.remainingBlocks, adjustment.nextRetargetHeight], [1904, 2016]);
    });

    test('reads fees and the mempool', async () => {
      const { fees, mempool, transactions } = client();
      const { size } = await transactions.getTx({ txid: waiting });
      const rates = Object.values(await fees.getFeesRecommended());
      assert.deepEqual(rates, [1, 1, 1, 1, 1]);
      const [projected] = await fees.getFeesMempoolBlocks();
      assert.deepEqual([projected.nTx, projected.totalFees, projected.blockVSize], [1, 1_000, size]);
      const { count, vsize, total_fee: fee } = await mempool.getMempool();
      assert.deepEqual([count, vsize, fee], [1, size, 1_000]);
      assert.deepEqual(await mempool.getMempoolTxids(), [waiting]);
      assert.deepEqual(await mempool.getMempoolRecent(), [{ txid: waiting, fee: 1_000, vsize: size, value: 1_000_000_000 }]);
    });

    test('broadcasts, and reads transactions', async () => {
      const { transactions } = client();
      const [txid] = mined;
      const txhex = spendOf(txid);
      const spender = await transactions.postTx({ txhex });
      assert.equal(await transactions.getTxHex({ txid: spender }), txhex);
      assert.ok((await transactions.getTxRaw({ txid })).length > 0);
      assert.deepEqual((await transactions.getTx({ txid: spender })).vin[0].prevout, {
        scriptpubkey: script, scriptpubkey_asm: `OP_0 OP_PUSHBYTES_20 ${script.slice(4)}`, scriptpubkey_type: 'v0_p2wpkh', scriptpubkey_address: address, value: 10_000,
      });
      const spend = { spent: true, txid: spender, vin: 0, status: { confirmed: false } };
      assert.deepEqual(await transactions.getTxOutspend({ txid, vout: 0 }), spend);
      assert.deepEqual(await transactions.getTxOutspends({ txid }), [spend, { spent: false }]);
      assert.equal((await transactions.getTxStatus({ txid })).block_hash, hash);
      assert.equal((await transactions.getTxMerkleProof({ txid })).pos, 1);
      assert.ok((await transactions.getTxMerkleBlockProof({ txid })).startsWith(await api.text(`/block/${hash}/header`)));
    });
  });

  describe('the OpenAPI description', () => {
    let description, check;

    /** Fails unless the response is one that the operation describes. Returns its values. */
    async function checked(operation, reply) {
      const described = operation.responses[reply.status] ?? operation.responses.default;
      const { content } = described.$ref ? description.components.responses[described.$ref.split('/').at(-1)] : described;
      const type = reply.headers.get('content-type').split(';')[0];
      assert.ok(content[type], `${reply.url} gave ${type}`);
      const text = await reply.text();
      const values = type.endsWith('json') ? text.trim().split('\n').map((line) => JSON.parse(line)) : [text];
      for (const value of content[type].schema ? values : []) check(content[type].schema, value, reply.url);
      return values;
    }

    function post(path, body) {
      const { post: operation } = description.paths[path];
      check(operation.requestBody.content['application/json'].schema, body, path);
      return fetch(server.origin + path, { method: 'POST', body: JSON.stringify(body) }).then((reply) => checked(operation, reply));
    }

    before(async () => {
      description = await (await fetch(`${server.origin}/v1/openapi.json`)).json();
      // Clients must allow for new keys. Here, one that is not described is a fault.
      for (const schema of Object.values(description.components.schemas)) if (schema.properties) schema.additionalProperties = false;
      const ajv = new Ajv({ keywords: ['components'], formats: { int64: true } });
      check = (schema, value, what) => assert.ok(
        ajv.validate({ ...schema, components: description.components }, value), `${what}: ${ajv.errorsText()} in ${JSON.stringify(value).slice(0, 900)}`);
    });

    test('fits the answer of every Esplora route, and metrics count each', async () => {
      const samples = {
        address, scripthash, hash, txid: mined[0], last_txid: mined[40], txids: `${mined[0]},${waiting}`, tx: spendOf(mined[1]),
        vout: 0, index: 1, height: 1, start_height: 3, start_index: 25,
      };
      const bodyFor = (path) => ({ tx: spendOf(mined[2]), txs: JSON.stringify([spendOf(mined[3])]), addresses: `["${address}"]`, scripthashes: `["${scripthash}"]` })[path.split('/')[1]];
      const paths = Object.entries(description.paths).filter(([, item]) => !item.servers);
      assert.equal(paths.length, 58);
      for (const [path, item] of paths) {
        const operation = item.get ?? item.post;
        const query = (operation.parameters ?? []).filter((each) => each.in === 'query' && each.required).map(({ name }) => `?${name}=${samples[name]}`);
        const url = api.base + path.replace(/{(\w+)}/g, (_, name) => samples[name]) + query.join('');
        const reply = await fetch(url, item.post && { method: 'POST', body: bodyFor(path) });
        // Packages need a node's RPC.
        assert.equal(reply.status, path === '/txs/package' ? 404 : 200, path);
        assert.notDeepEqual(await checked(operation, reply), [[]], path);
      }
      const metrics = await (await fetch(`${server.origin}/metrics`)).text();
      for (const [path] of paths) assert.ok(metrics.includes(`dovetail_esplora_requests_total{network="btc-regtest",route="${path}"}`), path);
      assert.ok(metrics.includes('dovetail_esplora_errors_total{network="btc-regtest",route="/txs/package"} 1'));
    });

    test('fits /v1/wallet and /v1/payments', async () => {
      const [{ chains }] = await post('/v1/wallet', { wallet, gap: 5 });
      const payment = await node.order('pay', chains[0].next_address, 10_000);
      await api.holds(await api.text(`/broadcast?tx=${spendOf(payment)}`));
      await api.reaches(await node.order('mine', 1));
      await api.holds(await node.order('pay', chains[0].next_address, 20_000));
      const [answer] = await post('/v1/wallet', { wallet, gap: 5, limit: 2, balance_history: true });
      assert.deepEqual([answer.balance_satoshis, answer.history.length, answer.unspent_outputs.length], [20_000, 2, 1]);

      const events = await post('/v1/payments', { wallet, gap: 5, spends: true, from: 0 });
      assert.deepEqual(events.map((each) => each.event), ['payment', 'spend', 'payment', 'tip']);
      await api.reaches(await node.order('undo'));
      assert.equal((await post('/v1/payments', { wallet, gap: 5, spends: true, after: events.at(-1).cursor }))[0].event, 'rewind');
      for (const path of ['/v1/wallet', '/v1/payments']) assert.ok((await post(path, { wallet: 'nonsense' }))[0].errors);
    });
  });
});

const chainData = resolve(process.env.DOVETAIL_CHAIN_DATA ?? '../../../shared/chain-data');

describe('real blocks', { skip: lacking('litecoind') || (!existsSync(chainData) && `SKIPPED: there is no ${chainData}`) }, () => {
  const rig = new Rig();
  let judge, node, api;

  before(async () => {
    judge = await rig.litecoind();
    node = await rig.simulatedNode('btc-regtest');
    // What these blocks spend is not there, as in a store that starts above them.
    const server = await rig.run([node.argument], 'allow_partial = true\n[scan]\nstart_height = 100\n');
    await server.synced();
    api = esploraAt(`${server.origin}/api`);
  });
  after(() => rig.stop());

  // Of the second, every tenth page is compared.
  for (const [name, type, step] of [['btc-main-540107', 'v0_p2wpkh', 25], ['btc-main-866342', 'v1_p2tr', 250]]) {
    test(`${name} has the weights, witnesses and merkle blocks that a real node finds`, async () => {
      const file = resolve(chainData, 'blocks', `${name}.block`);
      const hash = await node.order('graft', file);
      await api.reaches(hash);
      assert.ok((await api.bytes(`/block/${hash}/raw`)).subarray(36).equals(readFileSync(file).subarray(36)));
      const block = await api.json(`/block/${hash}`);
      const types = new Set();
      let weight = 4 * (80 + (block.tx_count < 253 ? 1 : 3));
      for (let start = 0; start < block.tx_count; start += step) {
        const page = await api.json(`/block/${hash}/txs/${start}`);
        for (const shown of page) {
          const decoded = await judge.call('decoderawtransaction', await api.text(`/tx/${shown.txid}/hex`));
          assert.deepEqual([shown.txid, shown.size, shown.weight], [decoded.txid, decoded.size, decoded.weight]);
          assert.deepEqual(shown.vin.map((input) => input.witness), decoded.vin.map((input) => input.txinwitness));
          for (const output of shown.vout) types.add(output.scriptpubkey_type);
          weight += decoded.weight;
        }
        // The node gives [] unless the tree leads to the header's root, and only then looks for the block.
        const proof = await api.text(`/tx/${page.at(-1).txid}/merkleblock-proof`);
        await assert.rejects(judge.call('verifytxoutproof', proof), /Block not found in chain/);
        assert.ok(proof.includes(Buffer.from(page.at(-1).txid, 'hex').reverse().toString('hex')));
      }
      assert.ok(types.has(type));
      if (step === 25) assert.equal(block.weight, weight);
    });
  }
});

test('the demo prints an Esplora address for each network', async () => {
  const rig = new Rig();
  try {
    const { child } = await rig.demo();
    for (const network of ['bch-regtest', 'ltc-regtest']) {
      const [, base] = await eventually(network, () => child.log.match(new RegExp(`Esplora on (\\S+/${network}/api)`)));
      await eventually('its tip', async () => Number(await esploraAt(base).text('/blocks/tip/height')) >= 600);
    }
  } finally {
    await rig.stop();
  }
});
