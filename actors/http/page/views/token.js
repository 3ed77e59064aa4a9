import { html } from '../dom.js';
import { shareBar } from '../drawings/chain.js';
import { consoleLink } from '../examples.js';
import { count, counted, shorten } from '../format.js';
import {
  badge, code, facts, figures, heightLink, link, notice, pager, quiet, recipient, section, table, transactionLink,
} from '../parts.js';
import { listStart } from '../route.js';

function holdersOf(found) {
  const supply = Number(found.supply.fungible_token_amount);
  const rows = found.holders.map((holder, i) => [
    holder.locking_bytecode, quiet(count(listStart('holders') + i + 1)), recipient(holder, true),
    supply > 0 && shareBar(Number(holder.fungible_token_amount), supply),
    count(holder.fungible_token_amount), count(holder.nonfungible_token_count)]);
  const columns = { '#': 'extra', Holder: 'wide', Share: 'extra', Fungible: 'number', NFTs: 'number' };
  return section('holders', 'Holders', quiet('largest first'), table('holders', columns, rows), pager('holders', found.holder_count));
}

function nftsOf(found) {
  const rows = found.nonfungible_tokens.map((nft) => [
    `${nft.transaction_hash}:${nft.output_index}`,
    nft.nonfungible_token_commitment ? code(nft.nonfungible_token_commitment) : quiet('empty'),
    badge(nft.nonfungible_token_capability === 'none' ? 'immutable' : nft.nonfungible_token_capability, 'token'),
    recipient(nft), transactionLink(nft.transaction_hash, { output: nft.output_index })]);
  const columns = { Commitment: 'name', Capability: '', Holder: 'wide', Transaction: 'wide extra' };
  return section('nfts', 'NFTs', null,
    table('nonfungible_tokens', columns, rows), pager('nonfungible_tokens', found.supply.nonfungible_token_count));
}

function authchainOf({ authchain, authhead, genesis, registry }) {
  const rows = authchain.map((step, i) => {
    const index = listStart('authchain') + i;
    const roles = [
      index === 0 && 'base', step.transaction_hash === genesis?.transaction_hash && 'genesis',
      step.publishes_registry && 'registry', step.transaction_hash === authhead.transaction_hash && 'head'];
    return [step.transaction_hash, quiet(count(index)),
      html('div', { class: 'line' }, transactionLink(step.transaction_hash), roles.filter(Boolean).map((role) => badge(role))),
      step.height === undefined ? quiet('not stored') : heightLink(step.height)];
  });
  return section('authchain', 'Authchain', quiet('the spends of output 0; its head speaks for the token'),
    facts(
      ['Head', transactionLink(authhead.transaction_hash)],
      ['Controlled by', authhead.is_burned ? 'nobody: it is burned' : recipient(authhead, true)],
      registry && ['Registry hash', code(registry.hash)],
      // The publisher's own words, so they are not links.
      registry?.urls.length > 0 && ['Registry URLs', registry.urls.map((url) => html('p', {}, code(url)))]),
    table('authchain', { '#': '', Transaction: 'wide', Block: 'number' }, rows), pager('authchain', authhead.authchain_length));
}

const named = ({ token_category: category }) => ({ title: `Token ${shorten(category)}`, heading: 'Token', subject: category });

export const absentToken = (found) => ({
  ...named(found),
  badges: badge('not on this node', 'bad'),
  warnings: notice('bad', 'This node has no such token.',
    found.held_by && [' ', link({ token: found.token_category, node: found.held_by }, `${found.held_by} has it`), '.']),
  ifPartial: 'the token may be in one of them',
  lead: facts(['Named after', transactionLink(found.token_category)]),
});

export function token(found) {
  const { supply, genesis, authhead } = found;
  return {
    ...named(found),
    ifPartial: 'the supply, the holders and the authchain may be wrong',
    lead: [
      figures(
        ['Fungible supply', count(supply.fungible_token_amount), genesis && `of ${count(genesis.fungible_token_amount)} created`],
        ['NFTs', count(supply.nonfungible_token_count)],
        ['Holders', count(found.holder_count)],
        ['Authchain', authhead ? counted(authhead.authchain_length, 'step') : 'not stored', authhead?.is_burned && 'burned']),
      facts(
        ['Genesis', genesis ? transactionLink(genesis.transaction_hash) : 'not stored'],
        ['Named after', transactionLink(found.token_category)])],
    sections: [
      found.holder_count > 0 && holdersOf(found),
      supply.nonfungible_token_count > 0 && nftsOf(found),
      authhead && authchainOf(found),
      html('p', { class: 'afterword' }, consoleLink('Unspent tokens', 'category', found.token_category))],
  };
}
