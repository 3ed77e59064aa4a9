// What a packaged Dovetail relies on: its version, its signals, and copies of the nodes' cookies.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { after, before, test } from 'node:test';
import { root } from './manual.js';
import { binary, eventually, lacking, Rig } from './rig.js';

const rig = new Rig();
const inRig = (...names) => join(rig.directory, ...names);
const shipped = (name) => readFileSync(new URL(name, root), 'utf8');
const dovetail = (...words) => spawnSync(binary, words, { cwd: rig.directory, encoding: 'utf8' });
let node;

before(async () => { node = await rig.simulatedNode('btc-regtest'); });
after(() => rig.stop());

test('--version names the formats that a run writes, and a newer one is refused by version', () => {
  const release = shipped('CMakeLists.txt').match(/project\(dovetail VERSION (\S+)/)[1];
  const [first, ...rest] = dovetail('--version').stdout.trimEnd().split('\n');
  assert.equal(first, `dovetail ${release}`);
  const writes = Object.fromEntries(rest.map((line) => line.match(/^(.+): writes (\d+), reads 1 to \2$/).slice(1)));
  assert.deepEqual(Object.keys(writes), ['store format', 'trace format', 'PostgreSQL schema', 'payment cursor format']);

  assert.equal(dovetail('run', '--node', node.argument, '--db', 'v.db', '--record', 'v.trace', '--until-synced').status, 0);
  const lines = dovetail('payments', '--db', 'v.db', '--from', '0', '--json', 'bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080').stdout;
  assert.equal(Number(`0x${lines.match(/"cursor": ?"(..)/)[1]}`), Number(writes['payment cursor format']));

  // Where each file keeps the low byte of its format, and a command that reads it.
  for (const [name, offset, ...words] of [['store format', 63, 'status', '--db', 'v.db'], ['trace format', 8, 'trace', 'show', 'v.trace']]) {
    const file = inRig(words.at(-1));
    const bytes = readFileSync(file);
    assert.equal(bytes[offset], Number(writes[name]));
    bytes[offset] += 1;
    writeFileSync(file, bytes);
    const { stderr } = dovetail(...words);
    assert.ok(stderr.includes(`${name} ${bytes[offset]}, and Dovetail ${release} reads up to ${writes[name]}`), stderr);
  }
});

/** Runs its arguments in a new session, with a terminal if the first says so. A line of input hangs up. */
const SESSION = `
import os, pty, signal, sys
has_terminal = sys.argv[1] == "terminal"
child, terminal = pty.fork() if has_terminal else (None, None)
if not child:
    if has_terminal:
        os.dup2(os.open(sys.argv[2], os.O_WRONLY | os.O_CREAT), 2)
    else:
        os.setsid()
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    os.execvp(sys.argv[3], sys.argv[3:])
sys.stdin.readline()
os.close(terminal)
print("closed", flush=True)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))`;

async function startIn(session, name, ...wrapper) {
  const child = rig.launch('python3', ['-c', SESSION, session, `${name}.log`, ...wrapper, binary, 'run', '--node', node.argument, '--db', `${name}.db`]);
  const admin = (verb) => dovetail('admin', verb, '--db', `${name}.db`).status;
  await eventually('the run', () => admin('actors') === 0);
  return { child, admin };
}

test('a run ends cleanly when its terminal closes, but not under nohup', { skip: lacking('python3') }, async (t) => {
  const [plain, kept] = [await startIn('terminal', 'plain'), await startIn('terminal', 'kept', 'nohup')];
  t.after(() => [plain, kept].map(({ admin }) => admin('stop')));
  for (const { child } of [kept, plain]) {
    child.stdin.write('\n');
    await eventually('the hang-up', () => child.log.includes('closed'));
  }
  await eventually('the end', () => plain.child.exitCode !== null);
  assert.equal(plain.child.exitCode, 0);
  assert.match(readFileSync(inRig('plain.log'), 'utf8'), /stopping/);
  assert.equal(kept.admin('actors'), 0);
  assert.doesNotMatch(readFileSync(inRig('kept.log'), 'utf8'), /stopping/);
});

test('a run without a terminal outlives SIGHUP, and passes the image\'s health check until it ends', { skip: lacking('python3') }, async () => {
  const [, ...check] = JSON.parse(shipped('tools/packaging/Containerfile').match(/^HEALTHCHECK .* CMD (.*)/m)[1]);
  const { child } = await startIn('none', 'dovetail');
  child.kill('SIGHUP');
  await eventually('the notice', () => child.log.includes('SIGHUP is ignored'));
  assert.equal(dovetail(...check).status, 0);
  child.kill('SIGTERM');
  assert.deepEqual(await child.ended, [0, null]);
  assert.equal(dovetail(...check).status, 1);
});

/** A configuration whose node has its cookie in a folder of that name, and an RPC port that notes each login. */
async function nodeWithCookie(t, name) {
  const logins = [];
  const rpc = createServer((asked, reply) => {
    logins.push(atob(asked.headers.authorization.split(' ')[1]));
    reply.writeHead(401).end();
  }).listen(0, '127.0.0.1');
  await once(rpc, 'listening');
  t.after(() => rpc.close());
  const cookie = inRig(name, '.cookie');
  const file = `${name}.toml`;
  mkdirSync(dirname(cookie));
  writeFileSync(inRig(file), `database = "${name}.db"
    [[node]]
    name = "home"
    address = "${node.argument.split(':').slice(1, 3).join(':')}"
    network = "btc-regtest"
    rpc = "127.0.0.1:${rpc.address().port}"
    rpc_cookie = "${cookie}"`);
  process.env.DOVETAIL_COOKIE_COPIES = inRig('copies');
  return { cookie, copy: inRig('copies', cookie), file, logins };
}

test('a cookie\'s copy follows the node through restarts, and a link to another secret is not copied', async (t) => {
  const { cookie, copy, file } = await nodeWithCookie(t, 'restarting');
  const words = shipped('tools/packaging/dovetail-cookies.service').match(/^ExecStart=dovetail (.*)/m)[1];
  const sharer = rig.launch(binary, words.replace('/etc/dovetail/dovetail.toml', file).split(' '));
  await eventually('the notice', () => sharer.log.includes("home: there is no node's cookie"));
  for (const login of ['__cookie__:first', '__cookie__:second']) {
    writeFileSync(`${cookie}.tmp`, login, { mode: 0o600 });
    renameSync(`${cookie}.tmp`, cookie);
    await eventually('the copy', () => readFileSync(copy, 'utf8') === login);
    assert.equal(statSync(copy).mode & 0o777, 0o640);
    writeFileSync(inRig(file), 'half edited');
  }
  writeFileSync(inRig('shadow'), 'root:secret');
  rmSync(cookie);
  symlinkSync(inRig('shadow'), cookie);
  await eventually('the copy to go', () => !existsSync(copy));
  assert.equal(dovetail('share-cookies', '--once', file).status, 2);
  assert.ok(sharer.exitCode === null && !sharer.log.includes('__cookie__'));
});

test('a cookie that may not be read is taken from its copy, or else doctor names the cure', async (t) => {
  const { cookie, file, logins } = await nodeWithCookie(t, 'private');
  // Root would read any file.
  const [program, ...words] = [...process.getuid() === 0 ? ['setpriv', '--bounding-set=-all'] : [], binary];
  const rpcFinding = async () => {
    const doctor = rig.launch(program, [...words, 'doctor', '--json', '--config', file]);
    await once(doctor, 'close');
    return JSON.parse(doctor.log).nodes[0].findings.find(({ check }) => check === 'rpc').text;
  };
  const writeCookie = (mode) => {
    rmSync(cookie, { force: true });
    writeFileSync(cookie, '__cookie__:private', { mode });
  };
  assert.match(await rpcFinding(), /Write the whole path/);
  writeCookie(0o000);
  assert.match(await rpcFinding(), /systemctl start dovetail-cookies/);
  assert.deepEqual(logins, []);

  writeCookie(0o600);
  assert.equal(dovetail('share-cookies', '--once', file).status, 0);
  writeCookie(0o000);
  await rpcFinding();
  assert.deepEqual([...new Set(logins)], ['__cookie__:private']);
});
