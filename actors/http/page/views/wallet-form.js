// Takes a wallet's public key, descriptor or exported file.

import { html } from '../dom.js';
import { sentence } from '../format.js';
import { walletAddress } from '../keys.js';
import { notice, quiet } from '../parts.js';
import { route, startingAt } from '../route.js';

function whyShown(problem) {
  if (problem) {
    return notice('bad', sentence(problem),
      route().has('from.history') && [' ', html('a', { href: startingAt('history', null) }, 'Show the first page'), '.']);
  }
  if (route().has('refused')) {
    return notice('bad', html('strong', {}, 'That may be a private key or a seed. '),
      'It was not sent or kept. Dovetail never needs one: give it the wallet’s public key or descriptor.');
  }
  return route().has('wallet') && notice('info', 'The page forgets a wallet when it is reloaded or closed. Give it again to see it.');
}

/** `problem` says why the last wallet could not be shown. */
export function walletForm(problem) {
  // Without autocomplete="off" the browser would save the fields with its history.
  const form = html('form', { id: 'wallet-form', autocomplete: 'off' },
    html('label', { for: 'wallet-text' }, 'Extended public key, descriptor, or the text of an export'),
    html('textarea', { id: 'wallet-text', name: 'text', rows: 5, spellcheck: 'false', autocapitalize: 'off' }),
    html('label', { for: 'wallet-file' }, 'Or the exported file'),
    html('input', { id: 'wallet-file', name: 'file', type: 'file' }),
    html('label', { for: 'wallet-gap' }, 'Stop after this many unused addresses'),
    html('input', { id: 'wallet-gap', name: 'gap', type: 'number', min: 1, placeholder: 1000 }),
    html('p', {}, html('button', { class: 'primary' }, 'Open'),
      quiet('It goes to Dovetail alone, and into no link, history or storage.')));
  return {
    title: 'Wallet',
    content: html('section', {}, html('h1', {}, 'Open a wallet'), html('div', { role: 'alert' }, whyShown(problem)), form),
  };
}

/** More than the server takes, so that a file that is cut here is refused there. */
const FILE_BYTES_MAX = 2_000_000;

/** Empties the form, and gives the parameters of the address for what it had. Nothing if it had no wallet. */
export async function takeWallet(form) {
  const { text, file, gap } = Object.fromEntries(new FormData(form));
  form.reset();
  const given = text.trim() || await file.slice(0, FILE_BYTES_MAX).text();
  return given && { ...walletAddress(given), gap: gap || null };
}
