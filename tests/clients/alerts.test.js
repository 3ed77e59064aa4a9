// The alert rules that the package installs, against the metrics of a real run.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { root } from './manual.js';
import { eventually, freePort, lacking, Rig } from './rig.js';

const rulesFile = fileURLToPath(new URL('tools/packaging/alerts.yml', root));
const rules = readFileSync(rulesFile, 'utf8');
const metricsNamed = new Set(rules.match(/\bdovetail_\w+/g));
const alerts = [...rules.matchAll(/alert: (\w+)/g)].map(([, name]) => name);

const rig = new Rig();
/** The `name`, `labels` and `value` of each sample that a rule could read. */
let scraped;

before(async () => {
  const node = await rig.simulatedNode('btc-regtest');
  rig.certify('alerts');
  writeFileSync(join(rig.directory, 'secret'), `whsec_${randomBytes(24).toString('base64')}`);
  writeFileSync(join(rig.directory, 'addresses'), 'bcrt1qw508d6qejxtdg4y5r3zarvary0c5xw7kygt080');
  const closed = `127.0.0.1:${await freePort()}`;
  const server = await rig.run([node.argument], `
    [electrum]
    tls = 0
    certificate = "cert.pem"
    key = "key.pem"
    [postgres]
    url = "postgresql://${closed}/absent"
    [[webhook]]
    name = "shop"
    url = "http://${closed}/"
    from = 0
    secret_file = "secret"
    addresses = "addresses"`);
  await server.synced();
  const text = await eventually('the optional parts', async () => {
    const metrics = await (await fetch(`${server.origin}/metrics`)).text();
    return ['electrum', 'postgres', 'webhook'].every((part) => metrics.includes(`\ndovetail_${part}_`)) && metrics;
  });
  scraped = [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)]
    .map(([, name, labels = '', value]) => ({ name, labels, value }))
    .filter(({ name }) => metricsNamed.has(name));
});
after(() => rig.stop());

function promtool(...words) {
  const { status, stdout, stderr } = spawnSync('promtool', words, { encoding: 'utf8' });
  assert.equal(status, 0, stdout + stderr);
}

test('every metric that a rule names is exported', () => {
  assert.deepEqual(new Set(scraped.map(({ name }) => name)), metricsNamed);
});

test('the guide explains every alert', () => {
  const guide = readFileSync(new URL('docs/guides/monitoring.md', root), 'utf8');
  assert.deepEqual([...guide.matchAll(/^\| `(Dovetail\w+)`/gm)].map(([, name]) => name), alerts);
});

/** What differs from the run in each case, minute by minute in promtool's notation, and what must then fire. */
const CASES = [
  [{}, []],
  [{ up: '0x90' }, ['Down']],
  [{ up: '_x90' }, ['Down']],
  [{ uptime_seconds: '0+60x70 0 60 0 60 0+60x20' }, ['Restarting']],
  [{ uptime_seconds: '0+60x70 0+60x20' }, []],
  [{ node_following_tip: '0x90' }, ['NotFollowingTip']],
  [{ node_following_tip: '1x85 0x5' }, []],
  [{ node_up: '0x90', node_behind: '1x90' }, ['NodeDown']],
  [{ node_behind: '1x90' }, ['NodeNotCurrent']],
  [{ node_out_of_touch: '1x90' }, ['NodeNotCurrent']],
  [{ node_missing_blocks: '9x90', node_gaps: '1x90' }, ['BlocksUnavailable']],
  [{ node_missing_blocks: '9x90' }, ['SyncStuck']],
  [{ node_missing_blocks: '99-1x90', written_blocks_total: '0+1x90' }, []],
  [{ disk_free_bytes: '15x90' }, ['DiskNearlyFull']],
  [{ disk_free_bytes: '1000-1x90' }, ['DiskFilling']],
  [{ ledger_failing: '1x90' }, ['LedgerFailing']],
  [{ node_prune_blocked: '1x90' }, ['PruningBlocked']],
  [{ webhook_up: '0x90' }, ['WebhookFailing']],
  [{ webhook_lag_seconds: '0+60x90' }, ['WebhookFailing']],
  [{ postgres_up: '0x90' }, ['PostgresFailing']],
  [{ postgres_lag_seconds: '0+60x90', postgres_following: '1x90' }, ['PostgresFailing']],
  [{ postgres_lag_seconds: '0+60x90' }, []],
  [{ electrum_certificate_expiry_timestamp_seconds: '1000000x90' }, ['CertificateExpiring']],
  [{ electrum_certificate_expiry_timestamp_seconds: 'NaN '.repeat(91).trim() }, []],
  [{ clients_shut_out_total: '0+1x90' }, ['Overloaded']],
];
/** The run has no PostgreSQL, and its disk is whatever this machine has. */
const HEALTHY = { postgres_up: '1x90', webhook_up: '1x90', disk_free_bytes: '1000x90', disk_reserve_bytes: '10x90' };

test('each fault raises its own alert and no other', { skip: lacking('promtool') }, () => {
  assert.deepEqual(new Set(CASES.flatMap(([, firing]) => firing.map((name) => `Dovetail${name}`))), new Set(alerts));
  const tests = CASES.map(([changes, firing]) => ({
    name: JSON.stringify(changes),
    interval: '1m',
    input_series: [{ name: 'up', labels: '', value: 1 }, ...scraped].map(({ name, labels, value }) => ({
      series: `${name}{job="dovetail",instance="home",${labels}}`,
      values: { ...HEALTHY, ...changes }[name.replace('dovetail_', '')] ?? `${value}x90`,
    })),
    promql_expr_test: [{
      expr: 'group by (alertname) (ALERTS{alertstate="firing"})',
      eval_time: '90m',
      exp_samples: firing.map((name) => ({ labels: `{alertname="Dovetail${name}"}`, value: 1 })),
    }],
  }));
  const file = join(rig.directory, 'cases.json');
  writeFileSync(file, JSON.stringify({ rule_files: [rulesFile], evaluation_interval: '5m', tests }));
  promtool('check', 'rules', rulesFile);
  promtool('test', 'rules', file);
});
