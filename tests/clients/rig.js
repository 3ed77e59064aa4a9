// Starts dovetail and nodes on free loopback ports, in a directory that is removed afterwards.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const build = process.env.DOVETAIL_BUILD ?? '../../build';
export const binary = resolve(build, 'dovetail');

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

/** For a test's `skip` option: why it cannot run, if a program is missing. CI must have them all. */
export function lacking(...programs) {
  const folders = process.env.PATH.split(':');
  const missing = programs.filter((name) => !folders.some((folder) => existsSync(join(folder, name))));
  if (missing.length > 0 && process.env.CI) throw new Error(`not installed: ${missing}`);
  return missing.length > 0 && `SKIPPED: not installed: ${missing}`;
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
  async litecoind(flags = []) {
    const [port, rpcPort, onionPort] = [await freePort(), await freePort(), await freePort()];
    this.launch('litecoind', [
      '-regtest', `-datadir=${this.directory}`, '-printtoconsole=0', '-listen', '-connect=0', '-dnsseed=0',
      '-discover=0', '-listenonion=0', '-upnp=0', `-bind=127.0.0.1:${port}`, `-bind=127.0.0.1:${onionPort}=onion`,
      '-rpcbind=127.0.0.1', '-rpcallowip=127.0.0.1', `-rpcport=${rpcPort}`, '-rpcuser=test', '-rpcpassword=test',
      '-whitelist=127.0.0.1', '-peerbloomfilters=1', '-vbparams=mweb:-2:0', '-fallbackfee=0.001', '-keypool=1', ...flags]);
    const callAt = (path) => async (method, ...params) => {
      const reply = await fetch(`http://127.0.0.1:${rpcPort}/${path}`, {
        method: 'POST',
        headers: { authorization: `Basic ${btoa('test:test')}` },
        body: JSON.stringify({ method, params }),
      });
      const { result, error } = await reply.json();
      if (error) throw new Error(`${method}: ${error.message}`);
      return result;
    };
    const call = callAt('');
    await eventually('litecoind', () => call('getblockchaininfo'));
    await call('createwallet', 'test');
    const mine = async (count) => call('generatetoaddress', count, await call('getnewaddress'));
    await mine(105);
    return { call, callWallet: (name) => callAt(`wallet/${name}`), mine, argument: `real:127.0.0.1:${port}:ltc-regtest` };
  }

  /** A node that checks no signatures. node/main.cpp lists what `order` takes. */
  async simulatedNode(network) {
    const child = this.launch(resolve(build, 'simulated_node'), [network]);
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    const answer = async () => (await lines.next()).value?.trim() ?? Promise.reject(new Error(child.log));
    const order = (...words) => {
      child.stdin.write(`${words.join(' ')}\n`);
      return answer();
    };
    return { order, argument: await answer() };
  }

  /** Writes cert.pem and key.pem, for 127.0.0.1, and returns the certificate. */
  certify(name) {
    execFileSync('openssl', [
      'req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', `/CN=${name}`,
      '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', 'key.pem', '-out', 'cert.pem',
    ], { cwd: this.directory, stdio: 'ignore' });
    return readFileSync(join(this.directory, 'cert.pem'));
  }

  /** `dovetail run`, synced, with Electrum on each of these transports. `ports` has their ports. */
  async electrumServer(node, transports) {
    const files = 'certificate = "cert.pem"\nkey = "key.pem"\n';
    const server = await this.run([node.argument], `[electrum]\n${files}${transports.map((each) => `${each} = 0\n`).join('')}`);
    await server.synced();
    const ports = {};
    for (const each of transports) {
      const line = new RegExp(`Electrum on ${each}://127.0.0.1:(\\d+)`);
      ports[each] = Number((await eventually(each, () => server.child.log.match(line)))[1]);
    }
    return { ...server, ports };
  }

  /** `dovetail run` with these `--node` arguments. */
  async run(nodes, settings = '', flags = []) {
    const port = await freePort();
    const file = join(this.directory, `${port}.toml`);
    writeFileSync(file, `database = "${port}.db"\n[http]\nlisten = "127.0.0.1:${port}"\n${settings}`);
    const child = this.launch(binary, ['run', '--config', file, ...flags, ...nodes.flatMap((node) => ['--node', node])]);
    return served(child, port);
  }

  async demo(words = ['--follow']) {
    const child = this.launch(binary, ['demo', ...words]);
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
