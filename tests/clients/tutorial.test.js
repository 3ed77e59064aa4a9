// Pastes all of docs/tutorial.md into one shell at once, and compares what each block prints.
// Nothing here waits or retries, so the page must do all the waiting that it needs.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { root } from './manual.js';
import { binary, freePort, lacking, Rig } from './rig.js';

// Hashes, cursors, addresses, clock times and temporary names differ in each run.
const varying = /\b[0-9a-f]{40,}\b|\b(rltc1|bchreg:)\w+|\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\dZ?|\S*dovetail-demo-\w+/g;
const squeezed = (lines) => lines.replace(varying, '*').replace(/[ \t]+/g, ' ').replace(/^ | $/gm, '').trim();

/** In the page, "..." stands for anything, and a line of it for any lines or none. */
function patternOf(shown) {
  const literal = (part) => part.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  return new RegExp(`^${squeezed(shown).split(/\n?\.\.\.\n?/).map(literal).join('.*')}$`, 's');
}

/** Each block of commands, with the output that follows it. One with none after it must print nothing. */
async function steps() {
  const whole = readFileSync(new URL('docs/tutorial.md', root), 'utf8');
  // What comes before the demo builds and installs.
  let page = whole.slice(whole.indexOf('## The demo'));
  for (const port of [19444, 19445, 19446, 19443, 18080, 50001]) page = page.replaceAll(port, await freePort());
  return [...page.matchAll(/^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?/gms)]
    .map(([, commands, shown = '']) => ({ commands, shown }));
}

test('the tutorial prints what it says', { skip: lacking('litecoind', 'electrum', 'curl'), timeout: 300_000 }, async () => {
  const blocks = await steps();
  assert.ok(blocks.length > 15);

  const rig = new Rig();
  const shell = spawn('bash', ['-e', '-o', 'pipefail'], {
    cwd: rig.directory,
    detached: true,
    env: { ...process.env, PATH: `${dirname(binary)}:${process.env.PATH}`, HOME: rig.directory, TMPDIR: rig.directory },
  });
  const ended = once(shell, 'close');
  after(async () => {
    if (shell.exitCode === null && shell.signalCode === null) process.kill(-shell.pid, 'SIGKILL');
    await ended;
    await rig.stop();
  });

  // The shell takes its background jobs with it, also when a command fails.
  const mark = '<end of block>';
  shell.stdin.end(`exec 2>&1; trap 'kill -KILL 0' EXIT\n${blocks.map(({ commands }) => `${commands}echo '${mark}'\n`).join('')}`);
  const printed = (await text(shell.stdout)).split(mark);
  for (const [index, { commands, shown }] of blocks.entries()) {
    assert.ok(index + 1 < printed.length, `a command failed in:\n${commands}\n${printed[index]}`);
    assert.match(squeezed(printed[index]), patternOf(shown));
  }
});
