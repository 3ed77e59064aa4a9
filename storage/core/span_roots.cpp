#include "storage/core/span_roots.hpp"

#include "messages/chain/merkle.hpp"
#include "storage/core/checksum.hpp"
#include "storage/core/database.hpp"
#include "storage/core/node_reader.hpp"

namespace dovetail::storage {
namespace {

constexpr std::int64_t span_id(node_id node, std::int32_t span) {
  return (std::int64_t{node} << 32) + span;
}

struct span_row {
  hash256 last_hash;
  hash256 root;
};

/// From the columns `id` and `data`.
span_row decode_span(const database& connection, const statement& row) {
  const auto data = unseal(row.blob(1), row.integer(0));
  if (!data || data->size() != sizeof(span_row)) {
    connection.damaged("a root of block hashes fails its checksum");
  }
  byte_reader in{*data};
  return {in.hash(), in.hash()};
}

/// A span's last hash decides all of it, so nodes on one chain need hash it only once.
std::optional<hash256> root_from_another_node(database& connection, std::int32_t span,
                                              const hash256& last_hash) {
  auto row = connection.query(
      "SELECT id, data FROM node_chain CROSS JOIN header_root ON id = (node_internal_id << 32) + ?",
      span);
  while (row.step()) {
    const span_row other = decode_span(connection, row);
    if (other.last_hash == last_hash) return other.root;
  }
  return {};
}

}  // namespace

std::vector<std::optional<hash256>> read_span_roots(database& connection, node_id node,
                                                    std::int32_t count) {
  std::vector<std::optional<hash256>> roots(count);
  if (connection.format() == 1) return roots;
  auto row = connection.query("SELECT id, data FROM header_root WHERE id >= ? AND id < ?",
                              span_id(node, 0), span_id(node, count));
  while (row.step()) {
    const hash256 root = decode_span(connection, row).root;
    roots.at(row.integer(0) - span_id(node, 0)) = root;
  }
  return roots;
}

hash256 work_out_span_root(database& connection, node_id node, std::int32_t span) {
  return merkle_root(read_every_hash(connection, node, heights_of_span(span)));
}

void write_span_roots(database& connection, node_id node, height_range heights) {
  for (std::int32_t span = heights.first / span_heights; span < (heights.last + 1) / span_heights;
       ++span) {
    const block_height last = heights_of_span(span).last;
    const hash256 last_hash = read_every_hash(connection, node, {last, last}).front();
    const auto known = root_from_another_node(connection, span, last_hash);
    bytes data;
    byte_writer{data}.hash(last_hash).hash(known ? *known
                                                 : work_out_span_root(connection, node, span));
    seal(data, span_id(node, span));
    connection.run("INSERT OR REPLACE INTO header_root VALUES(?, ?)", span_id(node, span),
                   byte_view{data});
  }
}

void cut_span_roots(database& connection, node_id node, block_height top) {
  connection.run("DELETE FROM header_root WHERE id >= ? AND id < ?",
                 span_id(node, (top + 1) / span_heights), span_id(node + 1, 0));
}

}  // namespace dovetail::storage
