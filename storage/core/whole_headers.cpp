#include "storage/core/whole_headers.hpp"

#include <algorithm>

#include "storage/core/checksum.hpp"
#include "storage/core/database.hpp"
#include "storage/core/node_reader.hpp"

namespace dovetail::storage {

std::optional<stored_run> stored_run::decode(std::int64_t id, byte_view data) {
  const auto sound = unseal(data, id);
  if (!sound || sound->size() < sizeof first + 2 * sizeof(hash256) + body_bytes) return {};
  byte_reader in{*sound};
  return stored_run{id, in.i32(), in.hash(), in.hash(), to_bytes(in.rest())};
}

bytes stored_run::encode() const {
  bytes data;
  data.reserve(sizeof first + 2 * sizeof(hash256) + bodies.size() + checksum_bytes);
  byte_writer{data}.i32(first).hash(previous).hash(last_hash).raw(bodies);
  seal(data, id);
  return data;
}

void stored_run::append(const block_header& header) {
  const auto whole = header.serialize();
  constexpr std::size_t version_bytes = sizeof header.version;
  byte_writer{bodies}
      .raw(std::span{whole}.first(version_bytes))
      .raw(std::span{whole}.subspan(version_bytes + sizeof header.previous));
}

block_header stored_run::header_at(block_height height, const hash256& parent) const {
  byte_reader in{byte_view{bodies}.subspan((height - first) * body_bytes)};
  return {in.i32(), parent, in.hash(), in.u32(), in.u32(), in.u32()};
}

std::vector<hash256> stored_run::hashes_up_to(block_height top) const {
  std::vector<hash256> hashes;
  for (block_height height = first; height <= top; ++height) {
    hashes.push_back(header_at(height, hashes.empty() ? previous : hashes.back()).hash());
  }
  return hashes;
}

std::vector<stored_run> read_header_runs(database& connection, height_range heights) {
  std::vector<stored_run> runs;
  auto row = connection.query("SELECT id, data FROM header_run WHERE id >= ? AND id < ?",
                              header_run_floor(heights.first),
                              header_run_floor(std::int64_t{heights.last} + header_run_heights));
  while (row.step()) {
    auto run = stored_run::decode(row.integer(0), row.blob(1));
    if (!run) connection.damaged("a row of headers fails its checksum");
    runs.push_back(std::move(*run));
  }
  return runs;
}

header_window::header_window(database& connection, node_id node, height_range heights)
    : first{std::max(heights.first, 0)},
      hashes{read_header_chain(connection, node, heights)},
      headers(hashes.size()) {
  if (hashes.empty() || connection.format() == 1) return;
  for (const stored_run& run : read_header_runs(connection, {first, last()})) add(run);
}

void header_window::add(const stored_run& run) {
  const block_height top = std::min(run.last(), last());
  if (top < std::max(run.first, first)) return;
  // A run that ends on the chain lies wholly on it, and needs no hashing.
  const bool on_chain =
      run.first >= first && run.last() == top && hashes[top - first] == run.last_hash;
  const std::vector<hash256> worked_out = on_chain ? std::vector<hash256>{} : run.hashes_up_to(top);
  const auto own = on_chain ? std::span{std::as_const(hashes)}.subspan(run.first - first)
                            : std::span{worked_out};
  for (block_height height = std::max(run.first, first); height <= top; ++height) {
    const block_height at = height - run.first;
    if (own[at] != hashes[height - first]) return;
    headers[height - first] = run.header_at(height, at == 0 ? run.previous : own[at - 1]);
  }
}

void header_window::add_saved_blocks(database& connection) {
  const std::size_t whole = found();
  if (whole == hashes.size()) return;
  enum { id, version, previous, merkle_root, timestamp, bits, nonce };
  auto row = connection.query(
      "SELECT internal_id, version, previous_block_hash, merkle_root, timestamp, bits, nonce"
      " FROM block WHERE internal_id > ? AND internal_id < ?",
      block_id_floor(first + static_cast<std::int64_t>(whole)),
      block_id_floor(std::int64_t{last()} + 1));
  const auto word = [&](int column) { return static_cast<std::uint32_t>(row.integer(column)); };
  while (row.step()) {
    const auto at = static_cast<std::size_t>(height_of(row.integer(id)) - first);
    if (at >= headers.size() || headers[at]) continue;
    const block_header header{static_cast<std::int32_t>(word(version)),
                              row.hash(previous),
                              row.hash(merkle_root),
                              word(timestamp),
                              word(bits),
                              word(nonce)};
    // This tells the chain's block from its rivals, and a sound row from a damaged one.
    if (header.hash() == hashes[at]) headers[at] = header;
  }
}

std::size_t header_window::found() const {
  return std::ranges::find_if(headers, std::logical_not{}) - headers.begin();
}

}  // namespace dovetail::storage
