// The reference implementation, given our introspection, judges queries as we do.

import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { buildClientSchema, getIntrospectionQuery, parse, validate, validateSchema } from 'graphql';
import { blocksOf } from './manual.js';
import { freePort, Rig } from './rig.js';

const rig = new Rig();
let server, schema;

before(async () => {
  server = await rig.run([`absent:127.0.0.1:${await freePort()}:bch-regtest`], 'allow_partial = true\n');
  schema = buildClientSchema(await server.data(getIntrospectionQuery({
    specifiedByUrl: true, directiveIsRepeatable: true, schemaDescription: true, inputValueDeprecation: true, oneOf: true,
  })));
});
after(() => rig.stop());

function validThere(query) {
  try {
    return validate(schema, parse(query)).length === 0;
  } catch {
    return false;
  }
}

/** Refusals that come after validation, of a document that is itself valid. */
const LATER = /has no value|give operationName|need a WebSocket|unexpected null value|must not be negative|must come first|args needs|is null where/;

async function agreeOn(queries) {
  let valid = 0;
  for (let start = 0; start < queries.length; start += 50) {
    const batch = queries.slice(start, start + 50);
    (await server.post(batch.map((query) => ({ query })))).forEach(({ errors }, i) => {
      const code = errors?.[0].extensions.code;
      assert.notEqual(code, 'unexpected', `${batch[i]}: ${errors?.[0].message}`);
      const validHere = code !== 'validation-failed' || LATER.test(errors[0].message);
      assert.equal(validHere, validThere(batch[i]), `${batch[i]}: ${errors?.[0].message}`);
      valid += validHere;
    });
  }
  return valid;
}

const VALID = String.raw`
query Q ( $h : bytea , $n : Int = 2 ) { transaction ( where : { hash : { _eq : $h } } limit : $n ) { hash fee : fee_satoshis ... F } } fragment F on transaction { outputs { value_satoshis } }
query ( $on : Boolean ! = true ) { node { name @include ( if : $on ) ... on node @skip ( if : false ) { name } ... { __typename } } }
query ( $ids : [ bigint ! ] $o : order_by ) @cached ( ttl : 1 ) { block ( where : { _or : [ { height : { _in : $ids } } { _not : { } } ] } order_by : { height : $o } ) { hash } }
{ a : block ( limit : 1 offset : 0 ) { hash } a : block ( offset : 0 limit : 1 ) { height } block { hash } }
{ search_output ( args : { locking_bytecode_hex : "{51}" } distinct_on : locking_bytecode ) { spent_by_aggregate { aggregate { count ( distinct : true ) } } } }
{ __type ( name : """node""" ) { name fields ( includeDeprecated : true ) { type { kind inputFields { name } } } } __schema { queryType { name } } }
subscription S { block_by_pk ( internal_id : 1 ) { hash } }
mutation M { send_transaction ( request : { node_internal_id : 1 encoded_hex : "00" } ) { transaction_hash } } query N { __typename }
query ( $c : Int ! = 1 $w : node_bool_exp = { name : { _like : "a" } } ) { node_by_pk ( internal_id : $c ) { name } node ( where : $w ) { name } }
`.trim().split('\n');

const EDGES = String.raw`
{ block(limit: 2147483647) { hash } }
{ block(limit: 2147483648) { hash } }
{ block(limit: 01) { hash } }
{ block(limit: 1.0) { hash } }
{ block(limit: 1offset: 1) { hash } }
{ block(limit: "1") { hash } }
{ block(where: {height: {_eq: 1e3}}) { hash } }
{ block(where: {height: {_eq: 1.}}) { hash } }
{ block(where: {height: {_eq: {a: [b]}}}) { hash } }
{ block(where: {height: {_eq: {a: 1, a: 2}}}) { hash } }
{ block(where: {height: {_in: [null]}}) { hash } }
{ block(where: {height: {_in: [[1]]}}) { hash } }
{ block(where: {_and: [[{}]]}) { hash } }
{ block(order_by: {height: "asc"}) { hash } }
{ block() { hash } }
{ block { } }
{ node(where: {name: {_eq: "\u{1F600} \uD83D\uDE00"}}) { name } }
{ node(where: {name: {_eq: "\uDE00"}}) { name } }
{ node(where: {name: {_eq: "\u{110000}"}}) { name } }
{ node(where: {name: {_eq: "\x"}}) { name } }
{ node { __schema { description } } }
{ node { a: name a: user_agent } }
{ node { a: name @skip(if: true) a: user_agent } }
{ node { ...a } } fragment a on node { ...b } fragment b on node { ...a }
{ node { ...a } } fragment a on block { hash }
{ node { name } } fragment on on node { name }
{ node { name } } { node { name } }
{ node { name } } type T { a: Int }
{ node { name @skip(if: true) @skip(if: true) } }
query a { __typename } query a { __typename }
query ($a: Int, $a: Int) { block(limit: $a) { hash } }
query ($a: Int = $b, $b: Int) { block(limit: $a, offset: $b) { hash } }
query ($a: Int = null) { node_by_pk(internal_id: $a) { name } }
query ($a: bigint) { block(where: {height: {_in: $a}}) { hash } }
query ($a: bigint) { block(where: {height: {_in: [$a]}}) { hash } }
query ($a: [bigint]) { block(where: {height: {_in: $a}}) { hash } }
query ($a: Int) @cached(ttl: $a) { __typename }
query ($a: block) { __typename }
"about" query ("about" $a: Int) { block(limit: $a) { hash } }
"about" { __typename }
subscription { __typename }
subscription { node { name } block { hash } }
subscription { node { name } ... { node { name } } }
{ __schema { types { fields { type { fields { type { fields { name } } } } } } } }
fragment a on node { name }
`.trim().split('\n');

test('the schema is valid', () => assert.deepEqual(validateSchema(schema), []));

test('chosen queries', async () => {
  assert.equal(await agreeOn(VALID), VALID.length);
  assert.ok(await agreeOn(EDGES) < EDGES.length / 2);
});

test("the manual's example", async () => {
  const [example] = blocksOf('reference/graphql', 'graphql');
  assert.deepEqual(await server.data(example, { script: '\\x51', node: 'absent' }), { output: [] });
});

test('seeded mutations of valid queries', async () => {
  let state = 1;
  const below = (bound) => (state = (state * 48271) % 2147483647) % bound;
  const words = VALID.flatMap((query) => query.split(' '));
  const mutated = Array.from({ length: 3000 }, () => {
    const tokens = VALID[below(VALID.length)].split(' ');
    const pool = below(2) ? tokens : words;
    tokens.splice(below(tokens.length), below(3), ...(below(3) ? [pool[below(pool.length)]] : []));
    return tokens.join(' ');
  });
  const valid = await agreeOn(mutated);
  assert.ok(valid > 100 && valid < 2000, `${valid} were valid`);
});
