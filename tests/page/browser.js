// The page in Chromium, as its tests drive it.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { eventually, lacking } from '../clients/rig.js';

/** Ends a file of tests, saying why, if Chromium or one of these is missing. */
export function skipWithout(...programs) {
  const reason = lacking(...programs, ...(process.env.CHROMIUM ? [] : ['chromium']));
  if (!reason) return;
  console.log(reason);
  process.exit(0);
}

/** What a command prints of a server that the rig runs. It must tell the same story as the page. */
export function printed({ child }, ...words) {
  const config = child.spawnargs[child.spawnargs.indexOf('--config') + 1];
  return String(execFileSync(child.spawnfile, [...words, '--config', config]));
}

export const adminStatus = (server) => printed(server, 'admin', 'status');

/** Kills a server that the rig runs, and starts it again after `meanwhile`. */
export async function restart(rig, server, meanwhile) {
  server.child.kill('SIGKILL');
  await server.child.ended;
  const outcome = await meanwhile();
  const [program, ...words] = server.child.spawnargs;
  server.child = rig.launch(program, words);
  return outcome;
}

export class Tab {
  /** Script errors, refusals by the content security policy, and requests to other origins. */
  complaints = [];

  static async open() {
    const tab = new Tab();
    tab.browser = await chromium.launch({
      executablePath: process.env.CHROMIUM ?? String(execFileSync('which', ['chromium'])).trim(),
      args: ['--disable-gpu', '--disable-quic'],
    });
    const page = tab.page = await tab.browser.newPage({ viewport: { width: 1200, height: 700 } });
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (failure) => tab.complaints.push(failure.stack));
    page.on('console', (line) => /Content Security Policy/.test(line.text()) && tab.complaints.push(line.text()));
    page.on('request', (request) => request.url().startsWith(tab.origin) || tab.complaints.push(request.url()));
    return tab;
  }

  /** As if the address were pasted into the tab. */
  async visit(server, parameters = {}) {
    if (this.origin !== server.origin) await this.page.goto('about:blank');
    this.origin = server.origin;
    await this.page.goto(`${server.origin}/#${new URLSearchParams(parameters)}`);
  }

  async search(term) {
    await this.page.fill('#term', term);
    await this.page.press('#term', 'Enter');
  }

  sees(selector, hasText) {
    return this.page.locator(selector, { hasText }).first().waitFor();
  }

  texts(selector) {
    return this.page.locator(selector).allTextContents();
  }

  /** The value of one of the figures that a result leads with. */
  figure(label, hasText) {
    return this.sees(`.figures [data-key="${label}"] dd`, hasText);
  }

  /** The keys of the rows that a section's list shows. */
  rows(section) {
    return this.page.locator(`${section} tbody tr`).evaluateAll((rows) => rows.map((row) => row.dataset.key));
  }

  /** The keys of all rows of a section's list, by following its Next link. */
  async rowsOfAllPages(section) {
    const keys = () => this.rows(section);
    const next = this.page.locator(`${section} .pager a`, { hasText: 'Next' });
    await next.waitFor();
    const all = await keys();
    while (await next.getAttribute('aria-disabled') === null) {
      await next.press('Enter');
      all.push(...await eventually('the next page', async () => {
        const shown = await keys();
        return !all.includes(shown[0]) && shown;
      }));
    }
    return all;
  }

  /** Resolves once the page has heard from the server, and so has been drawn, this many times more. */
  async updates(times) {
    for (let i = 0; i <= times; i++) await this.page.waitForResponse('**/page/status');
  }

  /** Selects the text of an element, as a reader does to copy it. Without a selector it selects nothing. */
  async select(selector) {
    if (selector) await this.page.locator(selector).first().evaluate((element) => getSelection().selectAllChildren(element));
    else await this.page.evaluate(() => getSelection().removeAllRanges());
  }

  /** Waits until the start of an element is under the header, and well above the window's end. */
  startsInView(selector) {
    return this.page.waitForFunction((wanted) => {
      const top = document.querySelector(wanted)?.getBoundingClientRect().top;
      return top >= document.querySelector('header').getBoundingClientRect().bottom && top < innerHeight - 100;
    }, selector);
  }

  async onAPhone(steps) {
    await this.page.setViewportSize({ width: 360, height: 700 });
    await steps().finally(() => this.page.setViewportSize({ width: 1200, height: 700 }));
  }

  /** Fails if anything lies beyond the window's edges, at a phone's width. */
  async fitsAPhone() {
    const beyond = () => [...document.querySelectorAll('body *:not(.cut *, .sides thead *, #response *)')]
      .filter((element) => element.checkVisibility())
      .filter((element) => {
        const { left, right } = element.getBoundingClientRect();
        const edge = element.parentElement.closest('section')?.getBoundingClientRect().right ?? innerWidth;
        return left < 0 || right > edge;
      }).map((element) => element.outerHTML.slice(0, 100));
    await this.onAPhone(async () => assert.deepEqual(await this.page.evaluate(beyond), []));
  }

  /** Fails if an accessibility rule is broken in either theme. */
  async isAccessible() {
    if (!await this.page.evaluate(() => 'axe' in window)) await this.page.evaluate(axe.source);
    const backgrounds = new Set();
    for (const colorScheme of ['dark', 'light']) {
      await this.page.emulateMedia({ colorScheme });
      const runOnly = colorScheme === 'dark' ? ['color-contrast'] : ['wcag2a', 'wcag2aa', 'wcag21aa'];
      const { violations } = await this.page.evaluate((rules) => window.axe.run({ runOnly: rules, resultTypes: ['violations'] }), runOnly);
      assert.deepEqual(violations.map(({ id, nodes }) => `${colorScheme} ${id}: ${nodes[0].html}`), []);
      backgrounds.add(await this.page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    }
    assert.equal(backgrounds.size, 2);
  }

  /** Edits the server's answers on a path, for states that no test node can be brought into. */
  alter(path, edit) {
    return this.page.route(`**/page/${path}*`, async (route) => {
      const json = await (await route.fetch()).json();
      edit(json);
      await route.fulfill({ json });
    });
  }

  async close() {
    await this.browser.close();
    assert.deepEqual(this.complaints, []);
  }
}
