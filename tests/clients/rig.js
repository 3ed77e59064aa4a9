// Starts dovetail and litecoind on free loopback ports, in a directory that is removed afterwards.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const binary = resolve(process.env.DOVETAIL_BUILD ?? '../../build', 'dovetail');

/** The first truthy result of `look`, which may throw until then. */
export async function eventually(what, look) {
  let last;
  for (const end = Date.now() + 60_000; Date.now() < end; await sleep(50)) {
    try {
      const result = await look();
      if (result) return result;
    } catch (failure) {
      last = failure;
    }
  }
  throw new Error(`timed out waiting for ${what}`, { cause: last });
}

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await new Promise((done) => probe.close(done));
  return port;
}

export class Rig {
  directory = mkdtempSync(join(tmpdir(), 'dovetail-clients-'));
  children = [];

  launch(program, words) {
    const child = spawn(program, words, { cwd: this.directory, env: { ...process.env, TMPDIR: this.directory } });
    child.log = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => { child.log += text; });
    child.ended = once(child, 'exit');
    this.children.push(child);
    return child;
  }

  async stop() {
    for (const child of this.children) child.kill('SIGKILL');
    await Promise.allSettled(this.children.map((child) => child.ended));
    rmSync(this.directory, { recursive: true });
  }

  /** A regtest node whose wallet has coins to spend. */
  async litecoind() {
    const [port, rpcPort, onionPort] = [await freePort(), await freePort(), await freePort()];
    this.launch('litecoind', [
      '-regtest', `-datadir=${this.directory}`, '-printtoconsole=0', '-listen', '-connect=0', '-dnsseed=0',
      '-discover=0', '-listenonion=0', '-upnp=0', `-bind=127.0.0.1:${port}`, `-bind=127.0.0.1:${onionPort}=onion`,
      '-rpcbind=127.0.0.1', '-rpcallowip=127.0.0.1', `-rpcport=${rpcPort}`, '-rpcuser=test', '-rpcpassword=test',
      '-whitelist=127.0.0.1', '-peerbloomfilters=1', '-vbparams=mweb:-2:0', '-fallbackfee=0.001', '-keypool=1']);
    const call = async (method, ...params) => {
      const reply = await fetch(`http://127.0.0.1:${rpcPort}/`, {
        method: 'POST',
        headers: { authorization: `Basic ${btoa('test:test')}` },
        body: JSON.stringify({ method, params }),
      });
      const { result, error } = await reply.json();
      if (error) throw new Error(`${method}: ${error.message}`);
      return result;
    };
    await eventually('litecoind', () => call('getblockchaininfo'));
    await call('createwallet', 'test');
    const mine = async (count) => call('generatetoaddress', count, await call('getnewaddress'));
    await mine(105);
    return { call, mine, argument: `real:127.0.0.1:${port}:ltc-regtest` };
  }

  /** `dovetail run` with these `--node` arguments. */
  async run(nodes, settings = '') {
    const port = await freePort();
    const file = join(this.directory, `${port}.toml`);
    writeFileSync(file, `database = "${port}.db"\n[http]\nlisten = "127.0.0.1:${port}"\n${settings}`);
    const child = this.launch(binary, ['run', '--config', file, ...nodes.flatMap((node) => ['--node', node])]);
    return served(child, port);
  }

  async demo() {
    const child = this.launch(binary, ['demo', '--follow']);
    const [, port] = await eventually('its address', () => child.log.match(/http:\/\/127\.0\.0\.1:(\d+)/));
    return served(child, Number(port));
  }
}

async function served(child, port) {
  const origin = `http://127.0.0.1:${port}`;
  const url = `${origin}/v1/graphql`;
  await eventually('the server', () => child.exitCode !== null || fetch(`${origin}/healthz`));
  if (child.exitCode !== null) throw new Error(child.log);
  const post = async (body) => (await fetch(url, { method: 'POST', body: JSON.stringify(body) })).json();
  const data = async (query, variables) => {
    const response = await post({ query, variables });
    if (response.errors) throw new Error(response.errors[0].message);
    return response.data;
  };
  const synced = () => eventually('the sync', async () => (await fetch(`${origin}/health?require=history`)).ok);
  return { child, port, origin, url, socketUrl: url.replace('http', 'ws'), post, data, synced };
}
