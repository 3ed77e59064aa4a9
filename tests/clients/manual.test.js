import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { root } from './manual.js';

const pages = readdirSync(new URL('docs/', root), { recursive: true }).filter((name) => name.endsWith('.md')).map((name) => `docs/${name}`);
const prose = (url) => readFileSync(url, 'utf8').replace(/^ *```.*?```$/gms, '');
const anchorsOf = (url) => [...prose(url).matchAll(/^#+ (.*)$/gm)]
  .map(([, heading]) => `#${heading.toLowerCase().replace(/[^\w -]/g, '').replaceAll(' ', '-')}`);

test('every link in the manual leads to a file, and to a heading in it', () => {
  const broken = [];
  for (const page of ['README.md', ...pages]) {
    const from = new URL(page, root);
    for (const [, link] of prose(from).matchAll(/\]\((?!https:)([^)]+)\)/g)) {
      const to = new URL(link, from);
      if (!existsSync(to) || (to.hash && !anchorsOf(to).includes(to.hash))) broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
});

test('the index lists every page', () => {
  const index = prose(new URL('docs/README.md', root));
  const unlisted = pages.filter((page) => !index.includes(`](${page.slice('docs/'.length)}) |`));
  assert.deepEqual(unlisted, ['docs/README.md']);
});

// A rule is numbered as in M5 or S11. The pattern passes over P2P, P2PKH and the like.
test("users' pages cite no rule's number", () => {
  const cited = ['README.md', ...pages.filter((page) => !page.startsWith('docs/internals/'))]
    .flatMap((page) => [...prose(new URL(page, root)).matchAll(/\b[BDMPSV]\d\d?\b/g)].map(([rule]) => `${page}: ${rule}`));
  assert.deepEqual(cited, []);
});
