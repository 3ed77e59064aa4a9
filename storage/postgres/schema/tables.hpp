#pragma once

// Version 1 of the schema, with `functions.hpp`. It is released, so changes go in a later version.

namespace dovetail::postgres::schema {

/// The four large tables get their keys and indexes once history is loaded: see `late_indexes`.
inline constexpr const char* tables = R"sql(
CREATE TYPE enum_nonfungible_token_capability AS ENUM ('none', 'mutable', 'minting');

CREATE TABLE node(
  name text NOT NULL UNIQUE,
  internal_id integer PRIMARY KEY,
  protocol_version integer,
  user_agent text,
  first_connected_at timestamp,
  latest_connection_began_at timestamp);

CREATE TABLE block(
  internal_id bigint PRIMARY KEY,
  height bigint NOT NULL,
  version bigint NOT NULL,
  "timestamp" bigint NOT NULL,
  hash bytea NOT NULL UNIQUE,
  previous_block_hash bytea NOT NULL,
  merkle_root bytea NOT NULL,
  bits bigint NOT NULL,
  nonce bigint NOT NULL,
  size_bytes bigint NOT NULL);
CREATE INDEX block_height_index ON block(height);

CREATE TABLE transaction(
  internal_id bigint NOT NULL,
  hash bytea NOT NULL,
  version bigint NOT NULL,
  locktime bigint NOT NULL,
  size_bytes bigint NOT NULL,
  is_coinbase boolean NOT NULL);
CREATE INDEX dovetail_loaded_coinbases ON transaction(hash) WHERE is_coinbase;

CREATE TABLE block_transaction(
  block_internal_id bigint NOT NULL,
  transaction_internal_id bigint NOT NULL,
  transaction_index bigint NOT NULL);

CREATE TABLE input(
  transaction_internal_id bigint NOT NULL,
  input_index bigint NOT NULL,
  outpoint_index bigint NOT NULL,
  sequence_number bigint NOT NULL,
  outpoint_transaction_hash bytea NOT NULL,
  unlocking_bytecode bytea NOT NULL);

CREATE TABLE output(
  transaction_hash bytea NOT NULL,
  output_index bigint NOT NULL,
  value_satoshis bigint NOT NULL,
  locking_bytecode bytea NOT NULL,
  token_category bytea,
  fungible_token_amount bigint,
  nonfungible_token_capability enum_nonfungible_token_capability,
  nonfungible_token_commitment bytea);

CREATE TABLE node_block(
  node_internal_id integer,
  block_internal_id bigint,
  accepted_at timestamp,
  PRIMARY KEY(node_internal_id, block_internal_id));

CREATE TABLE node_block_history(
  internal_id bigserial PRIMARY KEY,
  node_internal_id integer NOT NULL,
  block_internal_id bigint NOT NULL,
  accepted_at timestamp,
  removed_at timestamp NOT NULL);
CREATE INDEX node_block_history_by_block ON node_block_history(block_internal_id);

CREATE TABLE node_transaction(
  node_internal_id integer,
  transaction_internal_id bigint,
  validated_at timestamp,
  PRIMARY KEY(transaction_internal_id, node_internal_id));

CREATE TABLE node_transaction_history(
  internal_id bigserial PRIMARY KEY,
  node_internal_id integer NOT NULL,
  transaction_internal_id bigint,
  validated_at timestamp,
  replaced_at timestamp,
  transaction_hash bytea NOT NULL,
  removed_at timestamp NOT NULL,
  reason text NOT NULL,
  replaced_by bytea);
CREATE INDEX node_transaction_history_by_hash ON node_transaction_history(transaction_hash);

CREATE TABLE node_height_range(
  node_internal_id integer,
  first_height bigint,
  last_height bigint NOT NULL,
  PRIMARY KEY(node_internal_id, first_height));

CREATE TABLE dovetail_node(
  node_internal_id integer PRIMARY KEY,
  network text NOT NULL,
  followed boolean NOT NULL,
  top_height bigint NOT NULL,
  top_hash bytea NOT NULL,
  block_history_id bigint NOT NULL,
  block_history_time text NOT NULL,
  transaction_history_id bigint NOT NULL,
  transaction_history_time text NOT NULL);

CREATE TABLE dovetail_feed(
  schema_version integer NOT NULL,
  stage text NOT NULL,
  next_transaction bigint NOT NULL);

-- With a join inside the union, a look-up by transaction could not use the indexes.
CREATE VIEW node_accepted_transaction AS
  SELECT node.internal_id AS node_internal_id, place.transaction_internal_id,
         (SELECT height FROM block WHERE internal_id = place.block) AS height
  FROM node, (
    SELECT transaction_internal_id, block_internal_id AS block, NULL::integer AS mempool
    FROM block_transaction
    UNION ALL
    SELECT transaction_internal_id, NULL::bigint, node_internal_id FROM node_transaction) place
  WHERE place.mempool = node.internal_id OR EXISTS (
    SELECT FROM node_block
    WHERE node_internal_id = node.internal_id AND block_internal_id = place.block);

CREATE VIEW unspent_output AS
  SELECT node.name AS node_name, output.*, accepted.height
  FROM output
  JOIN transaction ON transaction.hash = output.transaction_hash
  CROSS JOIN LATERAL (
    SELECT node_internal_id, max(height) AS height FROM node_accepted_transaction
    WHERE transaction_internal_id = transaction.internal_id GROUP BY node_internal_id) accepted
  JOIN node ON node.internal_id = accepted.node_internal_id
  WHERE NOT EXISTS (
    SELECT FROM input JOIN node_accepted_transaction spender USING (transaction_internal_id)
    WHERE input.outpoint_transaction_hash = output.transaction_hash
      AND input.outpoint_index = output.output_index
      AND spender.node_internal_id = accepted.node_internal_id);
)sql";

struct late_index {
  const char* name;
  const char* table;
  const char* columns;
  /// The constraint that it becomes, if any.
  const char* key = nullptr;
};

/// The first is the one that can find a txid twice.
inline constexpr std::array<late_index, 8> late_indexes{{
    {"transaction_hash_key", "transaction", "hash", "UNIQUE"},
    {"transaction_pkey", "transaction", "internal_id", "PRIMARY KEY"},
    {"block_transaction_pkey", "block_transaction", "block_internal_id, transaction_internal_id",
     "PRIMARY KEY"},
    {"block_inclusions_index", "block_transaction", "transaction_internal_id"},
    {"input_pkey", "input", "transaction_internal_id, input_index", "PRIMARY KEY"},
    {"spent_by_index", "input", "outpoint_transaction_hash, outpoint_index"},
    {"output_pkey", "output", "transaction_hash, output_index", "PRIMARY KEY"},
    {"output_search_index", "output", "substring(locking_bytecode, 0, 26)"},
}};

}  // namespace dovetail::postgres::schema
