// A balance over time, as steps: it changes with each block that concerns it, and is level in between.

import { html, svg } from '../dom.js';
import { coins, count, utc } from '../format.js';

const WIDTH = 1000;
const HEIGHT = 100;
/** On each side, so that the first step and the last can be seen. */
const MARGIN = 25;
const DAY = 86_400;

/** A round amount that has a round half, and is at least `most`. */
function ceilingOver(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / 10, 1)));
  return [10, 12, 16, 20, 30, 40, 50, 60, 80, 100].map((step) => step * power).find((each) => each >= most);
}

/** Miners' clocks differ, so a block may be dated before its parent. The mempool is at the end. */
function timesOf(points, tipTime) {
  const times = [];
  for (const { timestamp } of points) times.push(Math.max(times.at(-1) ?? 0, timestamp ?? tipTime));
  return times;
}

const trimmed = (satoshis) => coins(satoshis).replace(/\.?0+$/, '');

/** `points` are oldest first, and the last may be of the mempool, with no height. */
export function balanceChart(points, tipTime, coin) {
  const times = timesOf(points, tipTime);
  const [start, end] = [times[0], Math.max(tipTime, times.at(-1))];
  const ceiling = ceilingOver(Math.max(...points.map((point) => Number(point.balance_satoshis))));
  const xOf = (time) => MARGIN + (WIDTH - 2 * MARGIN) * (time - start) / Math.max(1, end - start);
  const steps = points.map((point, i) => ({
    ...point,
    left: point.height === null ? WIDTH - MARGIN / 2 : xOf(times[i]),
    y: HEIGHT * (1 - Number(point.balance_satoshis) / ceiling),
  }));
  const inWords = ({ balance_satoshis: balance, height, timestamp }) => (
    `${trimmed(balance)} ${coin} ${height === null ? 'with the mempool' : `after block ${count(height)}, ${utc(timestamp)}`}`);
  const areas = steps.map((step, i) => svg('rect', {
    class: step.height === null ? 'fee' : 'source',
    x: step.left, width: (steps[i + 1]?.left ?? WIDTH) - step.left, y: step.y, height: HEIGHT - step.y,
  }, svg('title', {}, inWords(step))));
  const outline = `M0 ${HEIGHT} ${steps.map(({ left, y }) => `H${left} V${y}`).join(' ')} H${WIDTH}`;
  const date = (time) => (end - start > 3 * DAY ? utc(time).slice(0, 10) : `${utc(time).slice(0, 16)} UTC`);
  return html('div', { class: 'balance quiet' },
    html('div', { class: 'amounts' }, [ceiling, ceiling / 2, 0].map((level) => html('span', {}, trimmed(level)))),
    svg('svg', {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: 'none', role: 'img',
      'aria-label': `From ${inWords(points[0])}, to ${inWords(points.at(-1))}`,
    }, svg('path', { class: 'levels', d: [0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y} H${WIDTH}`).join(' ') }),
    areas, svg('path', { class: 'outline', d: outline })),
    html('div', { class: 'dates' }, [start, end].map((time) => html('span', {}, date(time)))));
}
