// How far each node's chain is saved, and what keeps the rest from coming.

import { html } from '../dom.js';
import { chainBar } from '../drawings/chain.js';
import { count, counted, duration, size } from '../format.js';
import { blocksIn, curesFor, isCutOff, standingOf, troubleOf } from '../health.js';
import { badge, joined, legend, link, notice, quiet, section, viewed } from '../parts.js';

function nodeRow(node, outage) {
  // The server gives no time while nothing comes, and what it gave before it fell silent is no longer true.
  const isSaving = !outage && !node.history_complete && Number.isFinite(node.seconds_left);
  const hasTip = node.tip_height >= 0;
  const problems = [node.problem, node.mempool_advice].filter(Boolean).map((text) => `${node.name}: ${text}.`);
  const cures = [...curesFor(node), ...problems];
  return html('div', { class: troubleOf(node) ? 'node stale' : 'node', 'data-key': node.name },
    html('div', { class: 'title' },
      html('h3', { 'aria-current': node.name === viewed.node && 'true' }, link({ node: node.name }, node.name)),
      outage ? badge('unknown') : badge(...standingOf(node)),
      quiet(joined([node.network, node.address, node.user_agent && html('bdi', {}, node.user_agent), node.pruned && 'pruned'])),
      hasTip && html('span', { class: 'tip' }, 'tip ', link({ q: node.tip_hash, node: node.name }, count(node.tip_height)),
        node.tip_age_seconds !== null && quiet(` ${duration(node.tip_age_seconds)} old`))),
    chainBar(node),
    html('p', { class: 'quiet measures' }, [
      `${count(blocksIn(node.saved))} of ${counted(node.tip_height + 1, 'block')} saved`,
      `${count(node.mempool_transactions)} in the mempool`,
      node.settled_height >= 0 && `ledger built to block ${count(node.settled_height)}`,
      isSaving && `${count(Math.round(node.blocks_per_second))} blocks/s`,
      isSaving && `${duration(Math.max(1, node.seconds_left))} left`,
      !outage && `${size(node.bytes_per_second)}/s from this node`,
    ].filter(Boolean).map((text) => html('span', {}, text))),
    cures.map((text) => notice('warn', text)));
}

/** The ledger is at work on most blocks for a moment, so its progress shares a line that is always there. */
function backgroundWork({ ledger, upgrade, postgres }) {
  const jobs = Object.entries({ Ledger: ledger, Upgrade: upgrade, PostgreSQL: postgres }).filter(([, job]) => job);
  const progress = ([name, job]) => {
    if (job.doing) return ` ${name}: ${job.percent}% done, ${job.doing}.`;
    return job.state && ` ${name}: ${job.state}${job.blocks_behind > 0 ? `, ${counted(job.blocks_behind, 'block')} behind` : ''}.`;
  };
  return { progress: jobs.map(progress), problems: jobs.map(([name, job]) => job.problem && notice('bad', `${name}: ${job.problem}`)) };
}

export function nodes(status) {
  const { buffer } = status;
  const work = backgroundWork(status);
  const colours = legend({
    saved: 'saved',
    coming: 'to come',
    gap: status.nodes.some((node) => node.gaps.length > 0) && 'no node has it',
    unwanted: status.nodes.some(isCutOff) && 'not fetched',
  });
  return section('nodes', 'Nodes', colours,
    status.nodes.map((node) => nodeRow(node, status.outage)),
    html('div', { class: 'footnotes quiet' },
      html('p', {}, 'Two scanners find missing blocks: ', html('i', { class: 'heads' }), 'heads works up to the tip, and ',
        html('i', { class: 'tails' }), 'tails fills in behind it.'),
      html('p', {}, `Buffer: ${size(buffer.held_bytes)} held and ${size(buffer.reserved_bytes)} reserved of `
        + `${size(buffer.target_bytes)}. Saved in this run of ${duration(status.uptime_seconds)}: `
        + `${counted(status.blocks_written, 'block')}, ${size(status.bytes_written)}.`, work.progress)),
    work.problems);
}
