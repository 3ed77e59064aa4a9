-- A database of schema 1, as commit 2534276 fed it and pg_dump wrote it. Never change it.
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA released;
CREATE TYPE released.enum_nonfungible_token_capability AS ENUM (
    'none',
    'mutable',
    'minting'
);
CREATE FUNCTION released.reverse_bytea(source_bytes bytea) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN decode(regexp_replace(reverse(encode(source_bytes, 'hex'::text)), '(.)(.)'::text, '\2\1'::text, 'g'::text), 'hex'::text);
CREATE FUNCTION released.encode_uint64le(number bigint) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN released.reverse_bytea(int8send(number));
CREATE FUNCTION released.encode_int32le(number bigint) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN substr(released.encode_uint64le(number), 1, 4);
CREATE FUNCTION released.encode_uint32le(number bigint) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN substr(released.encode_uint64le(number), 1, 4);
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE released.block (
    internal_id bigint NOT NULL,
    height bigint NOT NULL,
    version bigint NOT NULL,
    "timestamp" bigint NOT NULL,
    hash bytea NOT NULL,
    previous_block_hash bytea NOT NULL,
    merkle_root bytea NOT NULL,
    bits bigint NOT NULL,
    nonce bigint NOT NULL,
    size_bytes bigint NOT NULL
);
CREATE FUNCTION released.encode_block_header(block_row released.block) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN ((((released.encode_int32le((block_row).version) || released.reverse_bytea(((block_row).merkle_root || (block_row).previous_block_hash))) || released.encode_uint32le((block_row)."timestamp")) || released.encode_uint32le((block_row).bits)) || released.encode_uint32le((block_row).nonce));
CREATE FUNCTION released.encode_uint16le(number bigint) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN substr(released.encode_uint64le(number), 1, 2);
CREATE FUNCTION released.encode_compact_uint(number bigint) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (number < 253) THEN substr(released.encode_uint64le(number), 1, 1) WHEN ((number >> 16) = 0) THEN ('\xfd'::bytea || released.encode_uint16le(number)) WHEN ((number >> 32) = 0) THEN ('\xfe'::bytea || released.encode_uint32le(number)) ELSE ('\xff'::bytea || released.encode_uint64le(number)) END;
CREATE FUNCTION released.encode_sized_bytes(content bytea) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN (released.encode_compact_uint((length(content))::bigint) || content);
CREATE TABLE released.output (
    transaction_hash bytea NOT NULL,
    output_index bigint NOT NULL,
    value_satoshis bigint NOT NULL,
    locking_bytecode bytea NOT NULL,
    token_category bytea,
    fungible_token_amount bigint,
    nonfungible_token_capability released.enum_nonfungible_token_capability,
    nonfungible_token_commitment bytea
);
CREATE FUNCTION released.encode_token_prefix(o released.output) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN COALESCE((((('\xef'::bytea || released.reverse_bytea((o).token_category)) || released.encode_compact_uint((((CASE (o).nonfungible_token_capability WHEN 'none'::released.enum_nonfungible_token_capability THEN 32 WHEN 'mutable'::released.enum_nonfungible_token_capability THEN 33 WHEN 'minting'::released.enum_nonfungible_token_capability THEN 34 ELSE 0 END + CASE WHEN ((o).nonfungible_token_commitment <> '\x'::bytea) THEN 64 ELSE 0 END) + CASE WHEN ((o).fungible_token_amount > 0) THEN 16 ELSE 0 END))::bigint)) || COALESCE(released.encode_sized_bytes(NULLIF((o).nonfungible_token_commitment, '\x'::bytea)), '\x'::bytea)) || COALESCE(released.encode_compact_uint(NULLIF((o).fungible_token_amount, 0)), '\x'::bytea)), '\x'::bytea);
CREATE TABLE released.input (
    transaction_internal_id bigint NOT NULL,
    input_index bigint NOT NULL,
    outpoint_index bigint NOT NULL,
    sequence_number bigint NOT NULL,
    outpoint_transaction_hash bytea NOT NULL,
    unlocking_bytecode bytea NOT NULL
);
CREATE TABLE released.transaction (
    internal_id bigint NOT NULL,
    hash bytea NOT NULL,
    version bigint NOT NULL,
    locktime bigint NOT NULL,
    size_bytes bigint NOT NULL,
    is_coinbase boolean NOT NULL
);
CREATE FUNCTION released.encode_transaction(transaction_row released.transaction) RETURNS bytea
    LANGUAGE sql STABLE
    RETURN (((released.encode_int32le((transaction_row).version) || (SELECT (released.encode_compact_uint(count(*)) || COALESCE(string_agg((((released.reverse_bytea(input.outpoint_transaction_hash) || released.encode_uint32le(input.outpoint_index)) || released.encode_sized_bytes(input.unlocking_bytecode)) || released.encode_uint32le(input.sequence_number)), '\x'::bytea ORDER BY input.input_index), '\x'::bytea)) FROM released.input WHERE (input.transaction_internal_id = (encode_transaction.transaction_row).internal_id))) || (SELECT (released.encode_compact_uint(count(*)) || COALESCE(string_agg((released.encode_uint64le(output.value_satoshis) || released.encode_sized_bytes((released.encode_token_prefix(output.*) || output.locking_bytecode))), '\x'::bytea ORDER BY output.output_index), '\x'::bytea)) FROM released.output WHERE (output.transaction_hash = (encode_transaction.transaction_row).hash))) || released.encode_uint32le((transaction_row).locktime));
CREATE TABLE released.block_transaction (
    block_internal_id bigint NOT NULL,
    transaction_internal_id bigint NOT NULL,
    transaction_index bigint NOT NULL
);
CREATE FUNCTION released.encode_block(block_row released.block) RETURNS bytea
    LANGUAGE sql STABLE
    RETURN (released.encode_block_header(block_row) || (SELECT (released.encode_compact_uint(count(*)) || string_agg(released.encode_transaction(t.*), '\x'::bytea ORDER BY block_transaction.transaction_index)) FROM (released.block_transaction JOIN released.transaction t ON ((t.internal_id = block_transaction.transaction_internal_id))) WHERE (block_transaction.block_internal_id = (encode_block.block_row).internal_id)));
CREATE FUNCTION released.block_encoded_hex(block_row released.block) RETURNS text
    LANGUAGE sql STABLE
    RETURN encode(released.encode_block(block_row), 'hex'::text);
CREATE FUNCTION released.input_value_satoshis(input_row released.input) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT output.value_satoshis FROM released.output WHERE ((output.transaction_hash = (input_value_satoshis.input_row).outpoint_transaction_hash) AND (output.output_index = (input_value_satoshis.input_row).outpoint_index)));
CREATE FUNCTION released.transaction_input_value_satoshis(transaction_row released.transaction) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT sum(released.input_value_satoshis(input.*)) AS sum FROM released.input WHERE (input.transaction_internal_id = (transaction_input_value_satoshis.transaction_row).internal_id));
CREATE FUNCTION released.transaction_output_value_satoshis(transaction_row released.transaction) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT sum(output.value_satoshis) AS sum FROM released.output WHERE (output.transaction_hash = (transaction_output_value_satoshis.transaction_row).hash));
CREATE FUNCTION released.transaction_fee_satoshis(transaction_row released.transaction) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (released.transaction_input_value_satoshis(transaction_row) - released.transaction_output_value_satoshis(transaction_row));
CREATE FUNCTION released.block_fee_satoshis(block_row released.block) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT sum(released.transaction_fee_satoshis(t.*)) AS sum FROM (released.block_transaction JOIN released.transaction t ON ((t.internal_id = block_transaction.transaction_internal_id))) WHERE (block_transaction.block_internal_id = (block_fee_satoshis.block_row).internal_id));
CREATE FUNCTION released.block_input_value_satoshis(block_row released.block) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT sum(released.transaction_input_value_satoshis(t.*)) AS sum FROM (released.block_transaction JOIN released.transaction t ON ((t.internal_id = block_transaction.transaction_internal_id))) WHERE (block_transaction.block_internal_id = (block_input_value_satoshis.block_row).internal_id));
CREATE FUNCTION released.block_output_value_satoshis(block_row released.block) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT sum(released.transaction_output_value_satoshis(t.*)) AS sum FROM (released.block_transaction JOIN released.transaction t ON ((t.internal_id = block_transaction.transaction_internal_id))) WHERE (block_transaction.block_internal_id = (block_output_value_satoshis.block_row).internal_id));
CREATE FUNCTION released.block_generated_value_satoshis(block_row released.block) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (released.block_output_value_satoshis(block_row) - released.block_input_value_satoshis(block_row));
CREATE FUNCTION released.block_header_encoded_hex(block_row released.block) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN encode(released.encode_block_header(block_row), 'hex'::text);
CREATE FUNCTION released.transaction_input_count(transaction_row released.transaction) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT count(*) AS count FROM released.input WHERE (input.transaction_internal_id = (transaction_input_count.transaction_row).internal_id));
CREATE FUNCTION released.block_input_count(block_row released.block) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT sum(released.transaction_input_count(t.*)) AS sum FROM (released.block_transaction JOIN released.transaction t ON ((t.internal_id = block_transaction.transaction_internal_id))) WHERE (block_transaction.block_internal_id = (block_input_count.block_row).internal_id));
CREATE FUNCTION released.transaction_output_count(transaction_row released.transaction) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT count(*) AS count FROM released.output WHERE (output.transaction_hash = (transaction_output_count.transaction_row).hash));
CREATE FUNCTION released.block_output_count(block_row released.block) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT sum(released.transaction_output_count(t.*)) AS sum FROM (released.block_transaction JOIN released.transaction t ON ((t.internal_id = block_transaction.transaction_internal_id))) WHERE (block_transaction.block_internal_id = (block_output_count.block_row).internal_id));
CREATE FUNCTION released.block_transaction_count(block_row released.block) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT count(*) AS count FROM released.block_transaction WHERE (block_transaction.block_internal_id = (block_transaction_count.block_row).internal_id));
CREATE FUNCTION released.parse_bytecode_instructions(bytecode bytea) RETURNS TABLE(start bigint, opcode bytea, pushed bytea)
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $$
DECLARE
  code integer;
  width integer;
  size bigint;
BEGIN
  start := 0;
  WHILE start < length(bytecode) LOOP
    code := get_byte(bytecode, start::integer);
    width := CASE code WHEN 76 THEN 1 WHEN 77 THEN 2 WHEN 78 THEN 4 ELSE 0 END;
    size := CASE WHEN code < 76 THEN code ELSE 0 END;
    FOR digit IN 1 .. least(width, length(bytecode) - start - 1) LOOP
      size := size + (get_byte(bytecode, start::integer + digit)::bigint << (8 * digit - 8));
    END LOOP;
    opcode := substr(bytecode, start::integer + 1, 1);
    pushed := CASE WHEN code BETWEEN 1 AND 78 THEN
      substr(bytecode, start::integer + width + 2, least(size, length(bytecode))::integer) END;
    RETURN NEXT;
    start := start + 1 + width + size;
  END LOOP;
END $$;
CREATE FUNCTION released.parse_bytecode_pattern(bytecode bytea) RETURNS bytea
    LANGUAGE sql IMMUTABLE STRICT
    RETURN (SELECT COALESCE(string_agg(parse_bytecode_instructions.opcode, '\x'::bytea ORDER BY parse_bytecode_instructions.start), '\x'::bytea) AS "coalesce" FROM released.parse_bytecode_instructions(parse_bytecode_pattern.bytecode) parse_bytecode_instructions(start, opcode, pushed));
CREATE FUNCTION released.parse_bytecode_pattern_redeem(bytecode bytea) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN released.parse_bytecode_pattern((SELECT parse_bytecode_instructions.pushed FROM released.parse_bytecode_instructions(parse_bytecode_pattern_redeem.bytecode) parse_bytecode_instructions(start, opcode, pushed) ORDER BY parse_bytecode_instructions.start DESC LIMIT 1));
CREATE FUNCTION released.input_redeem_bytecode_pattern(input_row released.input) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN encode(released.parse_bytecode_pattern_redeem((input_row).unlocking_bytecode), 'hex'::text);
CREATE FUNCTION released.input_unlocking_bytecode_pattern(input_row released.input) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN encode(released.parse_bytecode_pattern((input_row).unlocking_bytecode), 'hex'::text);
CREATE TABLE released.node (
    name text NOT NULL,
    internal_id integer NOT NULL,
    protocol_version integer,
    user_agent text,
    first_connected_at timestamp without time zone,
    latest_connection_began_at timestamp without time zone
);
CREATE TABLE released.node_transaction (
    node_internal_id integer NOT NULL,
    transaction_internal_id bigint NOT NULL,
    validated_at timestamp without time zone
);
CREATE FUNCTION released.node_unconfirmed_transaction_count(node_row released.node) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (SELECT count(*) AS count FROM released.node_transaction WHERE (node_transaction.node_internal_id = (node_unconfirmed_transaction_count.node_row).internal_id));
CREATE FUNCTION released.output_locking_bytecode_pattern(output_row released.output) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN encode(released.parse_bytecode_pattern((output_row).locking_bytecode), 'hex'::text);
CREATE FUNCTION released.search_output(locking_bytecode_hex text[]) RETURNS SETOF released.output
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 SELECT output.*::released.output AS output
    FROM released.output
   WHERE (("substring"(output.locking_bytecode, 0, 26) = ANY (ARRAY( SELECT "substring"(decode(term.term, 'hex'::text), 0, 26) AS "substring"
            FROM unnest(search_output.locking_bytecode_hex) term(term)))) AND (ARRAY[output.locking_bytecode, "substring"(output.locking_bytecode, 0, 26)] && ARRAY( SELECT decode(term.term, 'hex'::text) AS decode
            FROM unnest(search_output.locking_bytecode_hex) term(term))))
   ORDER BY output.locking_bytecode;
END;
CREATE FUNCTION released.search_output_prefix(locking_bytecode_prefix_hex text) RETURNS SETOF released.output
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 SELECT output.*::released.output AS output
    FROM released.output
   WHERE ((("substring"(output.locking_bytecode, 0, 26) >= "substring"(decode(search_output_prefix.locking_bytecode_prefix_hex, 'hex'::text), 0, 26)) AND ("substring"(output.locking_bytecode, 0, 26) <= decode((search_output_prefix.locking_bytecode_prefix_hex || repeat('ff'::text, 25)), 'hex'::text))) AND (POSITION((decode(search_output_prefix.locking_bytecode_prefix_hex, 'hex'::text)) IN (output.locking_bytecode)) = 1))
   ORDER BY output.locking_bytecode;
END;
CREATE TABLE released.node_block (
    node_internal_id integer NOT NULL,
    block_internal_id bigint NOT NULL,
    accepted_at timestamp without time zone
);
CREATE VIEW released.node_accepted_transaction AS
 SELECT node.internal_id AS node_internal_id,
    place.transaction_internal_id,
    ( SELECT block.height
           FROM released.block
          WHERE (block.internal_id = place.block)) AS height
   FROM released.node,
    ( SELECT block_transaction.transaction_internal_id,
            block_transaction.block_internal_id AS block,
            NULL::integer AS mempool
           FROM released.block_transaction
        UNION ALL
         SELECT node_transaction.transaction_internal_id,
            NULL::bigint AS int8,
            node_transaction.node_internal_id
           FROM released.node_transaction) place
  WHERE ((place.mempool = node.internal_id) OR (EXISTS ( SELECT
           FROM released.node_block
          WHERE ((node_block.node_internal_id = node.internal_id) AND (node_block.block_internal_id = place.block)))));
CREATE VIEW released.unspent_output AS
 SELECT node.name AS node_name,
    output.transaction_hash,
    output.output_index,
    output.value_satoshis,
    output.locking_bytecode,
    output.token_category,
    output.fungible_token_amount,
    output.nonfungible_token_capability,
    output.nonfungible_token_commitment,
    accepted.height
   FROM (((released.output
     JOIN released.transaction ON ((transaction.hash = output.transaction_hash)))
     CROSS JOIN LATERAL ( SELECT node_accepted_transaction.node_internal_id,
            max(node_accepted_transaction.height) AS height
           FROM released.node_accepted_transaction
          WHERE (node_accepted_transaction.transaction_internal_id = transaction.internal_id)
          GROUP BY node_accepted_transaction.node_internal_id) accepted)
     JOIN released.node ON ((node.internal_id = accepted.node_internal_id)))
  WHERE (NOT (EXISTS ( SELECT
           FROM (released.input
             JOIN released.node_accepted_transaction spender USING (transaction_internal_id))
          WHERE ((input.outpoint_transaction_hash = output.transaction_hash) AND (input.outpoint_index = output.output_index) AND (spender.node_internal_id = accepted.node_internal_id)))));
CREATE FUNCTION released.search_unspent_output(script bytea) RETURNS SETOF released.unspent_output
    LANGUAGE sql STABLE
    BEGIN ATOMIC
 SELECT unspent_output.node_name,
     unspent_output.transaction_hash,
     unspent_output.output_index,
     unspent_output.value_satoshis,
     unspent_output.locking_bytecode,
     unspent_output.token_category,
     unspent_output.fungible_token_amount,
     unspent_output.nonfungible_token_capability,
     unspent_output.nonfungible_token_commitment,
     unspent_output.height
    FROM released.unspent_output
   WHERE (("substring"(unspent_output.locking_bytecode, 0, 26) = "substring"(search_unspent_output.script, 0, 26)) AND (unspent_output.locking_bytecode = search_unspent_output.script));
END;
CREATE FUNCTION released.transaction_encoded_hex(transaction_row released.transaction) RETURNS text
    LANGUAGE sql STABLE
    RETURN encode(released.encode_transaction(transaction_row), 'hex'::text);
CREATE TABLE released.dovetail_feed (
    schema_version integer NOT NULL,
    stage text NOT NULL,
    next_transaction bigint NOT NULL
);
CREATE TABLE released.dovetail_node (
    node_internal_id integer NOT NULL,
    network text NOT NULL,
    followed boolean NOT NULL,
    top_height bigint NOT NULL,
    top_hash bytea NOT NULL,
    block_history_id bigint NOT NULL,
    block_history_time text NOT NULL,
    transaction_history_id bigint NOT NULL,
    transaction_history_time text NOT NULL
);
CREATE TABLE released.node_block_history (
    internal_id bigint NOT NULL,
    node_internal_id integer NOT NULL,
    block_internal_id bigint NOT NULL,
    accepted_at timestamp without time zone,
    removed_at timestamp without time zone NOT NULL
);
CREATE SEQUENCE released.node_block_history_internal_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE released.node_block_history_internal_id_seq OWNED BY released.node_block_history.internal_id;
CREATE TABLE released.node_height_range (
    node_internal_id integer NOT NULL,
    first_height bigint NOT NULL,
    last_height bigint NOT NULL
);
CREATE TABLE released.node_transaction_history (
    internal_id bigint NOT NULL,
    node_internal_id integer NOT NULL,
    transaction_internal_id bigint,
    validated_at timestamp without time zone,
    replaced_at timestamp without time zone,
    transaction_hash bytea NOT NULL,
    removed_at timestamp without time zone NOT NULL,
    reason text NOT NULL,
    replaced_by bytea
);
CREATE SEQUENCE released.node_transaction_history_internal_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE released.node_transaction_history_internal_id_seq OWNED BY released.node_transaction_history.internal_id;
ALTER TABLE ONLY released.node_block_history ALTER COLUMN internal_id SET DEFAULT nextval('released.node_block_history_internal_id_seq'::regclass);
ALTER TABLE ONLY released.node_transaction_history ALTER COLUMN internal_id SET DEFAULT nextval('released.node_transaction_history_internal_id_seq'::regclass);
INSERT INTO released.block VALUES (1, 0, 0, 1700000000, '\xe52c32debdb61888d3353458380d2a1e5adfea5fb0bf7367734a243df39f6ec0', '\x0000000000000000000000000000000000000000000000000000000000000000', '\x04d762822dbeafd7e03995246a002a300e085e4e350bfad74d9f4d6a741e88d1', 0, 0, 171);
INSERT INTO released.block VALUES (2, 1, 0, 1700000001, '\x59ae6c0f59dddf34775a172ecc8c420ff9c681c91d7fccc6dc0800b6105e3254', '\xe52c32debdb61888d3353458380d2a1e5adfea5fb0bf7367734a243df39f6ec0', '\xa272786801fc15b00324c8be9b23697495592ca215c663fc93d24770b4517261', 0, 0, 171);
INSERT INTO released.block VALUES (3, 2, 0, 1700000002, '\x65527ab6d28087abbd54f8798075ed0fbc955f7f925fd785610cc21243196134', '\x59ae6c0f59dddf34775a172ecc8c420ff9c681c91d7fccc6dc0800b6105e3254', '\x889e7be2312c6fdf4717c0b663e070dac4cf033086d6986ad41ecc7f2a903d18', 0, 0, 266);
INSERT INTO released.block VALUES (4, 2, 0, 1700000003, '\xa6645999d41962e7a7ce7890c57f67663e5fc5d62880bed9dfcf0adc487a0383', '\x59ae6c0f59dddf34775a172ecc8c420ff9c681c91d7fccc6dc0800b6105e3254', '\x92a6d961ba9de941d3028e4955f7fb8480252ac4badc19e7fece9a3febfa5374', 0, 0, 439);
INSERT INTO released.block VALUES (5, 3, 0, 1700000004, '\x1562101e9ff0fe000669909c3d08e6407ff6d657c9ff670badf651a4a7c71bb7', '\xa6645999d41962e7a7ce7890c57f67663e5fc5d62880bed9dfcf0adc487a0383', '\x1440c353a7f39082aac9ec957720a5f6456754335bb9cf9ddaf0dc4d9e0c0b40', 0, 0, 171);
INSERT INTO released.block_transaction VALUES (1, 1, 0);
INSERT INTO released.block_transaction VALUES (2, 2, 0);
INSERT INTO released.block_transaction VALUES (3, 3, 0);
INSERT INTO released.block_transaction VALUES (3, 4, 1);
INSERT INTO released.block_transaction VALUES (4, 5, 0);
INSERT INTO released.block_transaction VALUES (4, 4, 1);
INSERT INTO released.block_transaction VALUES (4, 6, 2);
INSERT INTO released.block_transaction VALUES (5, 7, 0);
INSERT INTO released.dovetail_feed VALUES (1, 'following', 8);
INSERT INTO released.dovetail_node VALUES (1, 'bch-regtest', true, 3, '\x1562101e9ff0fe000669909c3d08e6407ff6d657c9ff670badf651a4a7c71bb7', 1, '2027-01-15T08:00:07.000Z', 0, '');
INSERT INTO released.input VALUES (1, 0, 4294967295, 4294967295, '\x0000000000000000000000000000000000000000000000000000000000000000', '\x5140420f00');
INSERT INTO released.input VALUES (2, 0, 4294967295, 4294967295, '\x0000000000000000000000000000000000000000000000000000000000000000', '\x5141420f00');
INSERT INTO released.input VALUES (3, 0, 4294967295, 4294967295, '\x0000000000000000000000000000000000000000000000000000000000000000', '\x5142420f00');
INSERT INTO released.input VALUES (4, 0, 1, 4294967295, '\x0000000000000000000000000000000000000000000000000000000000000007', '\x51');
INSERT INTO released.input VALUES (5, 0, 4294967295, 4294967295, '\x0000000000000000000000000000000000000000000000000000000000000000', '\x5143420f00');
INSERT INTO released.input VALUES (6, 0, 0, 4294967295, '\xa272786801fc15b00324c8be9b23697495592ca215c663fc93d24770b4517261', '\x51');
INSERT INTO released.input VALUES (6, 1, 2, 4294967295, '\x0000000000000000000000000000000000000000000000000000000000000007', '\x51');
INSERT INTO released.input VALUES (7, 0, 4294967295, 4294967295, '\x0000000000000000000000000000000000000000000000000000000000000000', '\x5144420f00');
INSERT INTO released.node VALUES ('a', 1, NULL, NULL, NULL, NULL);
INSERT INTO released.node_block VALUES (1, 1, '2027-01-15 08:00:02');
INSERT INTO released.node_block VALUES (1, 2, '2027-01-15 08:00:04');
INSERT INTO released.node_block VALUES (1, 4, '2027-01-15 08:00:10');
INSERT INTO released.node_block VALUES (1, 5, '2027-01-15 08:00:11');
INSERT INTO released.node_block_history VALUES (1, 1, 3, '2027-01-15 08:00:06', '2027-01-15 08:00:07');
INSERT INTO released.node_height_range VALUES (1, 0, 3);
INSERT INTO released.output VALUES ('\x04d762822dbeafd7e03995246a002a300e085e4e350bfad74d9f4d6a741e88d1', 0, 50, '\x76a914ffffffffffffffffffffffffffffffffffffffff88ac', NULL, NULL, NULL, NULL);
INSERT INTO released.output VALUES ('\xa272786801fc15b00324c8be9b23697495592ca215c663fc93d24770b4517261', 0, 50, '\x76a914ffffffffffffffffffffffffffffffffffffffff88ac', NULL, NULL, NULL, NULL);
INSERT INTO released.output VALUES ('\x45da4f978f2c143311a3ecad4b3351053e182e6fa5140ae76fc301a702dc9570', 0, 50, '\x76a914ffffffffffffffffffffffffffffffffffffffff88ac', NULL, NULL, NULL, NULL);
INSERT INTO released.output VALUES ('\x59adf86fb2f068c42107993a2b0f38b85817c3f029fff1d4bb19340b5f4e80ff', 0, 10, '\x76a914010101010101010101010101010101010101010188ac', NULL, NULL, NULL, NULL);
INSERT INTO released.output VALUES ('\x34ad24797ca629a20aa838c440db4bab03a4c935ee91cb03604d56726b4a0e8b', 0, 50, '\x76a914ffffffffffffffffffffffffffffffffffffffff88ac', NULL, NULL, NULL, NULL);
INSERT INTO released.output VALUES ('\x05404ef8d23ee989f5534f89740c13c68adab914dd2e5ebfc9249a779b856789', 0, 70, '\x76a914010101010101010101010101010101010101010188ac', NULL, NULL, NULL, NULL);
INSERT INTO released.output VALUES ('\x1440c353a7f39082aac9ec957720a5f6456754335bb9cf9ddaf0dc4d9e0c0b40', 0, 50, '\x76a914ffffffffffffffffffffffffffffffffffffffff88ac', NULL, NULL, NULL, NULL);
INSERT INTO released.transaction VALUES (1, '\x04d762822dbeafd7e03995246a002a300e085e4e350bfad74d9f4d6a741e88d1', 2, 0, 90, true);
INSERT INTO released.transaction VALUES (2, '\xa272786801fc15b00324c8be9b23697495592ca215c663fc93d24770b4517261', 2, 0, 90, true);
INSERT INTO released.transaction VALUES (3, '\x45da4f978f2c143311a3ecad4b3351053e182e6fa5140ae76fc301a702dc9570', 2, 0, 90, true);
INSERT INTO released.transaction VALUES (4, '\x59adf86fb2f068c42107993a2b0f38b85817c3f029fff1d4bb19340b5f4e80ff', 2, 0, 95, false);
INSERT INTO released.transaction VALUES (5, '\x34ad24797ca629a20aa838c440db4bab03a4c935ee91cb03604d56726b4a0e8b', 2, 0, 90, true);
INSERT INTO released.transaction VALUES (6, '\x05404ef8d23ee989f5534f89740c13c68adab914dd2e5ebfc9249a779b856789', 2, 0, 128, false);
INSERT INTO released.transaction VALUES (7, '\x1440c353a7f39082aac9ec957720a5f6456754335bb9cf9ddaf0dc4d9e0c0b40', 2, 0, 90, true);
SELECT pg_catalog.setval('released.node_block_history_internal_id_seq', 1, true);
SELECT pg_catalog.setval('released.node_transaction_history_internal_id_seq', 1, false);
ALTER TABLE ONLY released.block
    ADD CONSTRAINT block_hash_key UNIQUE (hash);
ALTER TABLE ONLY released.block
    ADD CONSTRAINT block_pkey PRIMARY KEY (internal_id);
ALTER TABLE ONLY released.block_transaction
    ADD CONSTRAINT block_transaction_pkey PRIMARY KEY (block_internal_id, transaction_internal_id);
ALTER TABLE ONLY released.dovetail_node
    ADD CONSTRAINT dovetail_node_pkey PRIMARY KEY (node_internal_id);
ALTER TABLE ONLY released.input
    ADD CONSTRAINT input_pkey PRIMARY KEY (transaction_internal_id, input_index);
ALTER TABLE ONLY released.node_block_history
    ADD CONSTRAINT node_block_history_pkey PRIMARY KEY (internal_id);
ALTER TABLE ONLY released.node_block
    ADD CONSTRAINT node_block_pkey PRIMARY KEY (node_internal_id, block_internal_id);
ALTER TABLE ONLY released.node_height_range
    ADD CONSTRAINT node_height_range_pkey PRIMARY KEY (node_internal_id, first_height);
ALTER TABLE ONLY released.node
    ADD CONSTRAINT node_name_key UNIQUE (name);
ALTER TABLE ONLY released.node
    ADD CONSTRAINT node_pkey PRIMARY KEY (internal_id);
ALTER TABLE ONLY released.node_transaction_history
    ADD CONSTRAINT node_transaction_history_pkey PRIMARY KEY (internal_id);
ALTER TABLE ONLY released.node_transaction
    ADD CONSTRAINT node_transaction_pkey PRIMARY KEY (transaction_internal_id, node_internal_id);
ALTER TABLE ONLY released.output
    ADD CONSTRAINT output_pkey PRIMARY KEY (transaction_hash, output_index);
ALTER TABLE ONLY released.transaction
    ADD CONSTRAINT transaction_hash_key UNIQUE (hash);
ALTER TABLE ONLY released.transaction
    ADD CONSTRAINT transaction_pkey PRIMARY KEY (internal_id);
CREATE INDEX block_height_index ON released.block USING btree (height);
CREATE INDEX block_inclusions_index ON released.block_transaction USING btree (transaction_internal_id);
CREATE INDEX node_block_history_by_block ON released.node_block_history USING btree (block_internal_id);
CREATE INDEX node_transaction_history_by_hash ON released.node_transaction_history USING btree (transaction_hash);
CREATE INDEX output_search_index ON released.output USING btree ("substring"(locking_bytecode, 0, 26));
CREATE INDEX spent_by_index ON released.input USING btree (outpoint_transaction_hash, outpoint_index);
