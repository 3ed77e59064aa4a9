// A mempool by fee rate. The bands are fixed, so that the columns stand still as it changes.

import { html, svg } from '../dom.js';
import { count, counted, feeByte, percent, rateUnit, size, sizeUnit } from '../format.js';

/** The lowest rate of each, in satoshis a byte. */
const BANDS = [0, 1, 1.5, 2, 3, 5, 10, 20, 50, 100, 300];
const TOP = 14;
const COLUMN_HEIGHT = 68;

const total = (bins, key) => bins.reduce((sum, bin) => sum + bin[key], 0);

/** Short enough for a column on a phone. */
const figure = (units) => (units < 0.1 ? '<0.1' : units.toFixed(units < 99.95 && !Number.isInteger(units) ? 1 : 0));

function summary({ bins, unpriced_transactions: unpriced, unpriced_vbytes: unpricedBytes }, byte) {
  const transactions = total(bins, 'transactions') + unpriced;
  if (transactions === 0) return 'It is empty.';
  return `${counted(transactions, 'transaction')}, ${size(total(bins, 'vbytes') + unpricedBytes, byte)}.`
    + (unpriced > 0 ? ` The fee of ${count(unpriced)} is not known.` : '');
}

export function feeChart(rates, coin) {
  const bands = BANDS.map((low, i) => {
    const high = BANDS[i + 1] ?? Infinity;
    const bins = rates.bins.filter(({ rate }) => rate >= 1000 * low && rate < 1000 * high);
    const name = high === Infinity ? `${low} or more` : `${low} to under ${high}`;
    return { low, name, vbytes: total(bins, 'vbytes'), transactions: total(bins, 'transactions') };
  });
  const most = Math.max(1, ...bands.map((band) => band.vbytes));
  const byte = feeByte(coin);
  const [unit, scale] = sizeUnit(most, byte);
  const inWords = (band) => `${band.name} ${rateUnit(coin)}: ${counted(band.transactions, 'transaction')}, ${size(band.vbytes, byte)}`;
  const columns = bands.map((band, i) => {
    const height = band.vbytes > 0 ? Math.max(2, COLUMN_HEIGHT * band.vbytes / most) : 1;
    const y = TOP + COLUMN_HEIGHT - height;
    const x = percent(i + 0.5, BANDS.length);
    return svg('g', {}, svg('title', {}, inWords(band)),
      svg('rect', {
        class: band.vbytes > 0 ? 'source' : 'coming', x: percent(i + 0.06, BANDS.length), width: percent(0.88, BANDS.length), y, height,
      }),
      svg('text', { x, y: TOP + COLUMN_HEIGHT + 14 }, i === 0 ? '<1' : `${band.low}${i === BANDS.length - 1 ? '+' : ''}`),
      band.vbytes > 0 && svg('text', { class: 'value', x, y: y - 3 }, figure(band.vbytes / scale)));
  });
  const label = bands.filter((band) => band.vbytes > 0).map(inWords).join('; ') || 'No fee rates';
  return [
    svg('svg', { class: 'fees', role: 'img', 'aria-label': label }, columns),
    html('p', { class: 'quiet' }, `Size in ${unit}, by fee rate in ${rateUnit(coin)}. ${summary(rates, byte)}`)];
}
