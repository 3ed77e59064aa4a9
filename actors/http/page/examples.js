// The console's example queries. Each result also links to the one that asks for the same.

import { ask } from './live.js';
import { link } from './parts.js';

export const EXAMPLES = {
  'Newest blocks': `query ($node: String!) {
  block(
    where: {accepted_by: {node: {name: {_eq: $node}}}}
    order_by: {height: desc}
    limit: 3
  ) {
    height
    hash
    timestamp
    transaction_count
  }
}`,
  Block: `query ($block: bytea!) {
  block(where: {hash: {_eq: $block}}) {
    height
    size_bytes
    accepted_by { node { name } }
    transactions(limit: 10) {
      transaction { hash fee_satoshis }
    }
  }
}`,
  Transaction: `query ($txid: bytea!) {
  transaction(where: {hash: {_eq: $txid}}) {
    fee_satoshis
    block_inclusions { block { height } }
    inputs { outpoint_transaction_hash outpoint_index }
    outputs {
      value_satoshis
      locking_bytecode
      spent_by { transaction { hash } }
    }
  }
}`,
  'Outputs of a script': `query ($script: bytea!) {
  output(where: {locking_bytecode: {_eq: $script}}, limit: 20) {
    transaction_hash
    output_index
    value_satoshis
    spent_by { transaction { hash } }
  }
}`,
  'Unspent tokens': `query ($category: bytea!) {
  output(
    where: {token_category: {_eq: $category}, _not: {spent_by: {}}}
    limit: 20
  ) {
    locking_bytecode
    fungible_token_amount
    nonfungible_token_commitment
  }
}`,
  Mempool: `query ($node: String!) {
  node_transaction(
    where: {node: {name: {_eq: $node}}}
    order_by: {validated_at: desc}
    limit: 10
  ) {
    validated_at
    transaction { hash size_bytes fee_satoshis }
  }
}`,
  'Follow the tip': `subscription ($node: String!) {
  block(
    where: {accepted_by: {node: {name: {_eq: $node}}}}
    order_by: {height: desc}
    limit: 1
  ) {
    height
    hash
  }
}`,
  'Fields of a type': `query ($type: String!) {
  __type(name: $type) {
    fields { name description }
  }
}`,
};

const SAMPLE = `query ($node: String!, $output: output_bool_exp!) {
  block(
    where: {accepted_by: {node: {name: {_eq: $node}}}, transactions: {transaction: {outputs: $output}}}
    order_by: {height: desc}, limit: 1
  ) {
    hash
    transactions(where: {transaction: {outputs: $output}}, order_by: {transaction_index: desc}, limit: 1) {
      transaction { hash outputs(where: $output, limit: 1) { locking_bytecode token_category } }
    }
  }
}`;
/** A chain without tokens would be searched to its start. */
const SAMPLE_PATIENCE_MS = 4000;

/** Real values for an example's variables, from the newest block that has them; zeros if none does. */
export async function variablesFor(query, node) {
  const output = query.includes('$category') ? { token_category: { _is_null: false } } : {};
  const question = { url: 'v1/graphql', body: { query: SAMPLE, variables: { node, output } } };
  const found = await ask(question, AbortSignal.timeout(SAMPLE_PATIENCE_MS)).catch(() => null);
  const block = found?.data.block[0];
  const transaction = block?.transactions[0].transaction;
  const known = {
    node,
    type: 'transaction',
    block: block?.hash,
    txid: transaction?.hash,
    script: transaction?.outputs[0].locking_bytecode,
    category: transaction?.outputs[0].token_category,
  };
  const used = Object.entries(known).filter(([name]) => query.includes(`$${name}:`));
  return Object.fromEntries(used.map(([name, value]) => [name, value ?? `\\x${'00'.repeat(32)}`]));
}

export const consoleLink = (example, name, hex) => link(
  { view: 'graphql', query: EXAMPLES[example], variables: JSON.stringify({ [name]: `\\x${hex}` }, null, 2) },
  'Ask this in GraphQL');
