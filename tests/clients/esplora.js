// What the tests of the Esplora API share.

import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { eventually } from './rig.js';

export const sha256 = (data) => createHash('sha256').update(data).digest();

/** Plain requests below `base`. Each fails unless the status is 200. */
export function esploraAt(base) {
  const get = async (path) => {
    const reply = await fetch(base + path);
    if (reply.status !== 200) assert.fail(`${path}: ${reply.status} ${await reply.text()}`);
    return reply;
  };
  const text = async (path) => (await get(path)).text();
  return {
    base,
    text,
    json: async (path) => (await get(path)).json(),
    bytes: async (path) => Buffer.from(await (await get(path)).arrayBuffer()),
    reaches: (hash) => eventually(`the tip ${hash}`, async () => await text('/blocks/tip/hash') === hash),
    holds: (txid) => eventually(`the transaction ${txid}`, () => get(`/tx/${txid}`)),
  };
}
