#include "storage/index/mempool_rows.hpp"

#include <boost/endian/conversion.hpp>

#include "storage/core/checksum.hpp"
#include "storage/upgrade/opening/older_formats.hpp"

namespace dovetail::storage {
namespace {

constexpr std::size_t packed_key_bytes = 1 + sizeof(std::uint64_t);

std::int32_t entry_checksum(std::int64_t node, std::int64_t id, std::int64_t hash_checksum,
                            std::string_view validated_at) {
  return column_checksum(as_byte_view(validated_at),
                         checksum_of_numbers({node, id, hash_checksum}));
}

std::int32_t arrival_checksum(const arrival_row& row) {
  const std::uint32_t numbers =
      checksum_of_numbers({row.position, row.node, row.id, row.has_bytes});
  return column_checksum(
      row.keys, checksum(as_byte_view(row.validated_at), checksum(row.txid.data, numbers)));
}

bytes only_transaction(database& connection, statement row) {
  if (!row.step()) connection.damaged("an unmined transaction is missing");
  return to_bytes(checked_transaction(connection, row));
}

}  // namespace

std::int32_t transaction_checksum(std::int64_t id, const hash256& txid, byte_view raw) {
  return column_checksum(raw, checksum(txid.data, id));
}

byte_view checked_transaction(database& connection, const statement& row) {
  const hash256 txid = row.hash(1);
  const byte_view raw = row.blob(2);
  if (row.has_value(3)) {
    if (row.integer(3) == transaction_checksum(row.integer(0), txid, raw)) return raw;
  } else {
    excuse_missing_checksum(connection, "a mempool transaction");
    // Litecoin announces a transaction without a transparent part under another id.
    const transaction_view tx = parse_stored(connection, raw);
    if (tx.is_mweb_only() || tx.txid() == txid) return raw;
  }
  connection.damaged("mempool transaction " + txid.hex() + " has changed");
}

bytes folded_transaction(database& connection, std::int64_t id) {
  return only_transaction(connection,
                          connection.query("SELECT * FROM mempool_transaction WHERE id = ?", id));
}

transaction_view parse_stored(const database& connection, byte_view raw) {
  try {
    return transaction_view{raw};
  } catch (const decode_error& problem) {
    connection.damaged(problem.what());
  }
}

std::int16_t key_checksum(const unmined_key& key) {
  return static_cast<std::int16_t>(checksum_of_numbers(
      {static_cast<std::int64_t>(key.key), static_cast<std::int64_t>(key.kind), key.id}));
}

unmined_key checked_key(database& connection, const statement& row) {
  const unmined_key key{from_mempool_key(row.integer(0)), static_cast<key_kind>(row.integer(1)),
                        row.integer(2)};
  if (!row.has_value(3)) {
    excuse_missing_checksum(connection, "a mempool key");
  } else if (row.integer(3) != key_checksum(key)) {
    connection.damaged("a mempool key has changed");
  }
  return key;
}

bool entry_row::fits(const hash256& txid) const {
  return !hash_checksum || hash_checksum == column_checksum(txid.data, id);
}

void insert_entry(database& connection, node_id node, std::int64_t id, const hash256& txid,
                  std::string_view validated_at) {
  const std::int32_t of_hash = column_checksum(txid.data, id);
  connection.run("INSERT INTO mempool_entry VALUES(?, ?, ?, ?, ?)", node, id, validated_at, of_hash,
                 entry_checksum(node, id, of_hash, validated_at));
}

entry_row checked_entry(database& connection, const statement& row) {
  entry_row entry{static_cast<node_id>(row.integer(0)), row.integer(1)};
  if (!row.has_value(3) && !row.has_value(4)) {
    excuse_missing_checksum(connection, "a mempool entry");
    return entry;
  }
  const std::int64_t of_hash = row.integer(3);
  if (row.integer(4) != entry_checksum(row.integer(0), entry.id, of_hash, row.text(2))) {
    connection.damaged("a mempool entry has changed");
  }
  entry.hash_checksum = static_cast<std::int32_t>(of_hash);
  return entry;
}

bytes pack_keys(std::span<const unmined_key> keys) {
  bytes packed;
  packed.reserve(keys.size() * packed_key_bytes);
  byte_writer writer{packed};
  for (const unmined_key& each : keys)
    writer.u8(static_cast<std::uint8_t>(each.kind)).u64(each.key);
  return packed;
}

void unpack_keys(const arrival_row& arrival, std::vector<unmined_key>& keys) {
  for (byte_view rest = arrival.keys; rest.size() >= packed_key_bytes;
       rest = rest.subspan(packed_key_bytes)) {
    keys.push_back(
        {boost::endian::load_little_u64(&rest[1]), static_cast<key_kind>(rest[0]), arrival.id});
  }
}

void insert_arrival(database& connection, const arrival_row& arrival, byte_view raw) {
  auto row = connection.query("INSERT INTO mempool_arrival VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?)",
                              arrival.position, arrival.node, arrival.id, arrival.txid,
                              arrival.validated_at, arrival.keys, arrival_checksum(arrival));
  if (arrival.has_bytes) {
    row.bind(8, transaction_checksum(arrival.id, arrival.txid, raw));
    row.bind_borrowed(9, raw);
  }
  row.step();
}

void for_each_arrival(database& connection, const std::function<void(const arrival_row&)>& visit) {
  if (connection.format() == 1) return;
  auto row = connection.query(
      "SELECT node_internal_id, transaction_id, hash, validated_at, keys, raw_checksum, checksum,"
      " position FROM mempool_arrival");
  for (std::int64_t position = 1; row.step(); ++position) {
    const arrival_row arrival{.position = position,
                              .node = static_cast<node_id>(row.integer(0)),
                              .id = row.integer(1),
                              .txid = row.hash(2),
                              .validated_at = row.text(3),
                              .keys = row.blob(4),
                              .has_bytes = !row.is_null(5)};
    if (row.integer(6) != arrival_checksum(arrival) || row.integer(7) != position) {
      connection.damaged("a mempool arrival has changed");
    }
    visit(arrival);
  }
}

bytes arrived_transaction(database& connection, std::int64_t position) {
  return only_transaction(
      connection,
      connection.query(
          "SELECT transaction_id, hash, raw, raw_checksum FROM mempool_arrival WHERE position = ?",
          position));
}

}  // namespace dovetail::storage
