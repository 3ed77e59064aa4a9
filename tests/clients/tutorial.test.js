// Types docs/tutorial.md into one shell, and compares what it prints.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname } from 'node:path';
import { createInterface } from 'node:readline';
import { after, test } from 'node:test';
import { blocksOf } from './manual.js';
import { binary, eventually, freePort, lacking, Rig } from './rig.js';

// Hashes, cursors, addresses, clock times and temporary names differ in each run.
const varying = /\b[0-9a-f]{40,}\b|\b(rltc1|bchreg:)\w+|\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\dZ?|\S*dovetail-demo-\w+/g;
const squeezed = (text) => text.replace(varying, '*').replace(/[ \t]+/g, ' ').replace(/^ | $/gm, '').trim();

/** In the page, "..." stands for anything, and a line of it for any lines or none. */
function patternOf(shown) {
  const literal = (text) => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
  return new RegExp(`^${squeezed(shown).split(/\n?\.\.\.\n?/).map(literal).join('.*')}$`, 's');
}

/** A command goes on over lines that start with "> ". */
function stepsOf(block) {
  return block.split(/^\$ /m).slice(1).map((step) => {
    const [, command, shown] = step.match(/^(.*\n(?:>.*\n)*)([^]*)$/);
    return { command: command.replace(/^> ?/gm, ''), shown };
  });
}

test('the tutorial prints what it says', { skip: lacking('litecoind', 'electrum', 'curl') }, async () => {
  const rig = new Rig();
  const shell = spawn('bash', {
    cwd: rig.directory,
    detached: true,
    env: { ...process.env, PATH: `${dirname(binary)}:${process.env.PATH}`, HOME: rig.directory, TMPDIR: rig.directory },
  });
  const ended = once(shell, 'close');
  after(async () => {
    process.kill(-shell.pid, 'SIGKILL');
    await ended;
    await rig.stop();
  });
  const lines = createInterface({ input: shell.stdout })[Symbol.asyncIterator]();
  const type = async (command) => {
    shell.stdin.write(`{ ${command}} </dev/null 2>&1; printf '\\nexit status %s\\n' $?\n`);
    let printed = '';
    for (;;) {
      const { value: line, done } = await lines.next();
      assert.ok(!done, printed);
      if (line === 'exit status 0') return printed;
      assert.doesNotMatch(line, /^exit status /, printed);
      printed += `${line}\n`;
    }
  };

  let page = blocksOf('tutorial', 'console').join('');
  for (const port of [19444, 19445, 19446, 19443, 18080, 50001]) page = page.replaceAll(port, await freePort());
  const steps = stepsOf(page);
  assert.ok(steps.length > 20);
  for (const { command, shown } of steps) {
    // A reader types slower than servers start and blocks arrive.
    await eventually(command, async () => {
      assert.match(squeezed(await type(command)), patternOf(shown));
      return true;
    });
  }
});
