#pragma once

// What takes version 1 of the schema to version 2. A new database gets it too, so that all are
// alike. Users may have added columns of any name by now, so every column is named with its table.

namespace dovetail::postgres::schema {

/// A table that is in a publication can be updated only if it has a replica identity. The large
/// tables go back to the default when they get their keys.
inline constexpr const char* replica_identities = R"sql(
DO $$
DECLARE
  keyless regclass;
BEGIN
  FOREACH keyless IN ARRAY '{dovetail_feed, transaction, block_transaction, input, output}'::regclass[]
  LOOP
    IF NOT EXISTS (SELECT FROM pg_index WHERE indrelid = keyless AND indisprimary) THEN
      EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', keyless);
    END IF;
  END LOOP;
END $$;
)sql";

/// A missing block may spend any output below it. So outputs count only in a node's highest range
/// of heights, and only once that has reached the node's tip.
inline constexpr const char* certain_unspent_outputs = R"sql(
ALTER TABLE dovetail_node ADD has_reached_tip boolean NOT NULL DEFAULT false;
UPDATE dovetail_node SET has_reached_tip = feed.stage = 'following' FROM dovetail_feed feed;

CREATE OR REPLACE VIEW unspent_output AS
  SELECT n.name AS node_name, o.transaction_hash, o.output_index, o.value_satoshis,
         o.locking_bytecode, o.token_category, o.fungible_token_amount,
         o.nonfungible_token_capability, o.nonfungible_token_commitment, accepted.height
  FROM output o
  JOIN transaction t ON t.hash = o.transaction_hash
  CROSS JOIN LATERAL (
    SELECT a.node_internal_id, max(a.height) AS height FROM node_accepted_transaction a
    WHERE a.transaction_internal_id = t.internal_id GROUP BY a.node_internal_id) accepted
  JOIN node n ON n.internal_id = accepted.node_internal_id
  JOIN dovetail_node fed ON fed.node_internal_id = n.internal_id AND fed.has_reached_tip
  WHERE NOT EXISTS (
    SELECT FROM node_height_range r
    WHERE r.node_internal_id = n.internal_id AND r.first_height > accepted.height)
  AND NOT EXISTS (
    SELECT FROM input i
    JOIN node_accepted_transaction spender ON spender.transaction_internal_id = i.transaction_internal_id
    WHERE i.outpoint_transaction_hash = o.transaction_hash AND i.outpoint_index = o.output_index
      AND spender.node_internal_id = accepted.node_internal_id);
)sql";

/// A sum that lacks a term is NULL. So is the fee of a peg-in to Litecoin's MWEB, or of a
/// transaction that only MWEB funds, since it is partly paid in there. A block's fee is whole all
/// the same, because its last transaction pays MWEB's.
inline constexpr const char* whole_sums = R"sql(
CREATE OR REPLACE FUNCTION transaction_input_value_satoshis(transaction_row transaction)
  RETURNS bigint STABLE
  RETURN (SELECT CASE WHEN count(o.value_satoshis) = count(*) THEN sum(o.value_satoshis) END
          FROM input i LEFT JOIN output o ON o.transaction_hash = i.outpoint_transaction_hash
                                         AND o.output_index = i.outpoint_index
          WHERE i.transaction_internal_id = ($1).internal_id);

CREATE OR REPLACE FUNCTION transaction_fee_satoshis(transaction_row transaction)
  RETURNS bigint STABLE
  RETURN (SELECT transaction_input_value_satoshis($1) - transaction_output_value_satoshis($1)
          WHERE NOT EXISTS (
            SELECT FROM output o WHERE o.transaction_hash = ($1).hash
              AND length(o.locking_bytecode) = 34 AND substr(o.locking_bytecode, 1, 2) = '\x5920'));

CREATE OR REPLACE FUNCTION block_input_value_satoshis(block_row block) RETURNS bigint STABLE
  RETURN (SELECT CASE WHEN count(spent.total) = count(*) THEN sum(spent.total) END
          FROM block_transaction b JOIN transaction t ON t.internal_id = b.transaction_internal_id
          CROSS JOIN LATERAL transaction_input_value_satoshis(t.*) spent(total)
          WHERE b.block_internal_id = ($1).internal_id AND NOT t.is_coinbase);

CREATE OR REPLACE FUNCTION block_fee_satoshis(block_row block) RETURNS bigint STABLE
  RETURN block_input_value_satoshis($1) - (
    SELECT sum(transaction_output_value_satoshis(t.*))
    FROM block_transaction b JOIN transaction t ON t.internal_id = b.transaction_internal_id
    WHERE b.block_internal_id = ($1).internal_id AND NOT t.is_coinbase);
)sql";

/// Rule M6. It looks at the transaction's own inputs first, and then at those of up to 10,000
/// ancestors that the node lacks too.
inline constexpr const char* rivals = R"sql(
CREATE FUNCTION transaction_replaced_by(transaction_row transaction, node_name text)
  RETURNS bytea STABLE
BEGIN ATOMIC
  WITH RECURSIVE accepted(id) AS NOT MATERIALIZED (
    SELECT a.transaction_internal_id FROM node_accepted_transaction a
    WHERE a.node_internal_id = (SELECT n.internal_id FROM node n WHERE n.name = $2)),
  lost(id) AS (
    SELECT ($1).internal_id
    WHERE NOT ($1).is_coinbase AND NOT EXISTS (SELECT FROM accepted a WHERE a.id = ($1).internal_id)
    UNION
    SELECT parent.internal_id FROM lost
    JOIN input i ON i.transaction_internal_id = lost.id
    JOIN transaction parent ON parent.hash = i.outpoint_transaction_hash
    WHERE NOT parent.is_coinbase
      AND NOT EXISTS (SELECT FROM accepted a WHERE a.id = parent.internal_id OFFSET 0))
  SELECT found.hash FROM (SELECT lost.id FROM lost LIMIT 10000) loser CROSS JOIN LATERAL (
    SELECT rival.hash FROM input own
    JOIN input other ON other.outpoint_transaction_hash = own.outpoint_transaction_hash
                    AND other.outpoint_index = own.outpoint_index
    JOIN transaction rival ON rival.internal_id = other.transaction_internal_id
    WHERE own.transaction_internal_id = loser.id
      AND EXISTS (SELECT FROM accepted a WHERE a.id = rival.internal_id OFFSET 0)
    ORDER BY own.input_index LIMIT 1) found
  LIMIT 1;
END;
)sql";

/// A weight is three times the size without witnesses, plus the whole size. Both are in the rows
/// already, so an upgrade rewrites no table, and takes no column name that a user may have added.
///
/// Litecoin's MWEB data weighs nothing. Its mark on a HogEx takes 3 bytes, and witnesses at
/// least 4. A peg-in has its MWEB part only until it is mined, and nothing says how large that part
/// is.
inline constexpr const char* weights = R"sql(
CREATE FUNCTION transaction_weight(transaction_row transaction) RETURNS bigint STABLE
  RETURN (SELECT CASE
      WHEN spends.parts = 0 OR ($1).size_bytes - plain.size < 4 THEN 4 * plain.size
      WHEN pays.is_pegin AND NOT EXISTS (
        SELECT FROM node_accepted_transaction a
        WHERE a.transaction_internal_id = ($1).internal_id AND a.height IS NOT NULL) THEN NULL
      ELSE 3 * plain.size + ($1).size_bytes END
    FROM (SELECT count(*), sum(40 + length(encode_sized_bytes(i.unlocking_bytecode)))
          FROM input i WHERE i.transaction_internal_id = ($1).internal_id) spends(parts, size),
         (SELECT count(*),
                 sum(8 + length(encode_sized_bytes(encode_token_prefix(o.*) || o.locking_bytecode))),
                 bool_or(length(o.locking_bytecode) = 34
                         AND substr(o.locking_bytecode, 1, 2) = '\x5920')
          FROM output o WHERE o.transaction_hash = ($1).hash) pays(parts, size, is_pegin),
         LATERAL (SELECT 8 + length(encode_compact_uint(spends.parts)) + coalesce(spends.size, 0)
                    + length(encode_compact_uint(pays.parts)) + coalesce(pays.size, 0)) plain(size));

CREATE FUNCTION transaction_virtual_size(transaction_row transaction) RETURNS bigint STABLE
  RETURN (transaction_weight($1) + 3) / 4;
)sql";

inline constexpr std::array version2{replica_identities,
                                     certain_unspent_outputs,
                                     whole_sums,
                                     rivals,
                                     weights,
                                     "UPDATE dovetail_feed SET schema_version = 2;"};

}  // namespace dovetail::postgres::schema
