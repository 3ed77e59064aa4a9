#include "storage/ledger/segment.hpp"

#include <algorithm>

#include "messages/chain/codec.hpp"
#include "storage/core/checksum.hpp"
#include "storage/core/node_reader.hpp"

namespace dovetail::ledger {
namespace {

/// About 8 MB.
constexpr std::int64_t rows_deleted_per_change = 2000;

void store_segment(storage::database& connection, const segment& each) {
  bytes description;
  byte_writer{description}
      .u8(static_cast<std::uint8_t>(each.kind))
      .u8(static_cast<std::uint8_t>(each.state))
      .i64(each.first)
      .i64(each.last)
      .i64(each.transactions)
      .hash(each.previous_hash)
      .hash(each.last_hash)
      .i32(each.first_token_height);
  if (each.counts_outputs) byte_writer{description}.i64(each.block_bytes);
  storage::seal(description, each.id);
  connection.run("INSERT OR REPLACE INTO ledger_segment VALUES(?, ?)", each.id, description);
}

segment segment_in(std::int64_t id, byte_reader in) {
  segment found{id,
                static_cast<segment_kind>(in.u8()),
                static_cast<segment_state>(in.u8()),
                in.i64(),
                in.i64(),
                in.i64(),
                in.hash(),
                in.hash(),
                in.i32()};
  found.counts_outputs = !in.empty();
  if (found.counts_outputs) found.block_bytes = in.i64();
  return found;
}

void store_rows(storage::database& connection, std::string_view sql, const std::vector<row>& rows) {
  for (const row& each : rows) {
    auto insert = connection.query(sql, each.id);
    insert.bind_borrowed(2, each.data);
    insert.step();
  }
}

void drop(storage::database& connection, segment going, std::int64_t& rows_left) {
  for (const char* sql : {"DELETE FROM ledger_directory WHERE id IN"
                          " (SELECT id FROM ledger_directory WHERE id BETWEEN ? AND ? LIMIT ?)",
                          "DELETE FROM ledger_chunk WHERE id IN"
                          " (SELECT id FROM ledger_chunk WHERE id BETWEEN ? AND ? LIMIT ?)"}) {
    rows_left -= connection.run(sql, going.row_id(0), going.row_id(UINT32_MAX), rows_left);
  }
  if (rows_left > 0) {
    connection.run("DELETE FROM ledger_segment WHERE id = ?", going.id);
    return;
  }
  going.state = segment_state::dropped;
  store_segment(connection, going);
}

bool is_usable(const segment& each, block_height first_token_height) {
  return each.kind == segment_kind::blocks && each.state == segment_state::complete &&
         each.first_token_height == first_token_height;
}

std::vector<const segment*> usable_by_height(std::span<const segment> all,
                                             block_height first_token_height) {
  std::vector<const segment*> usable;
  for (const segment& each : all) {
    if (is_usable(each, first_token_height)) usable.push_back(&each);
  }
  std::ranges::stable_sort(usable, {}, &segment::last);
  return usable;
}

}  // namespace

std::uint64_t segment::seal_of(std::int64_t row_id) const {
  constexpr std::uint64_t odd = 0x9e37'79b9'7f4a'7c15;
  std::uint64_t mixed = last_hash.prefix() + static_cast<int>(kind);
  for (const std::int64_t part : {first, last, std::int64_t{first_token_height}, row_id}) {
    mixed = mixed * odd + static_cast<std::uint64_t>(part);
  }
  return mixed;
}

std::vector<segment> read_segments(storage::database& connection) {
  std::vector<segment> all;
  if (connection.format() == 1) return all;
  for (auto row = connection.query("SELECT * FROM ledger_segment"); row.step();) {
    const auto description = storage::unseal(row.blob(1), row.integer(0));
    if (!description) connection.damaged("a segment of the ledger fails its checksum");
    all.push_back(segment_in(row.integer(0), byte_reader{*description}));
  }
  return all;
}

std::optional<stack> stack_between(std::span<const segment> all, block_height first_token_height,
                                   const hash256& previous_hash, const hash256& last_hash) {
  struct route {
    std::size_t segments = 0;
    const segment* last = nullptr;
  };
  std::map<hash256, route> routes{{previous_hash, {}}};
  for (const segment* each : usable_by_height(all, first_token_height)) {
    const auto below = routes.find(each->previous_hash);
    if (below == routes.end()) continue;
    const route through{below->second.segments + 1, each};
    route& known = routes.try_emplace(each->last_hash, through).first->second;
    if (through.segments < known.segments) known = through;
  }
  const auto found = routes.find(last_hash);
  if (found == routes.end()) return {};
  stack segments;
  for (const segment* each = found->second.last; each != nullptr;
       each = routes.at(each->previous_hash).last) {
    segments.push_back(*each);
  }
  std::ranges::reverse(segments);
  return segments;
}

block_height unbroken_top(const node_progress& chain) {
  return chain.saved.range_of(0).value_or(height_range{}).last;
}

bool covers(storage::database& connection, const node_progress& chain, const segment& each) {
  if (each.last > unbroken_top(chain)) return false;
  const auto last = static_cast<block_height>(each.last);
  return storage::read_header_chain(connection, chain.node, {last, last}) ==
         std::vector{each.last_hash};
}

stack stack_of(storage::database& connection, std::span<const segment> all,
               const node_progress& chain, block_height first_token_height) {
  const auto usable = usable_by_height(all, first_token_height);
  for (auto top = usable.rbegin(); top != usable.rend(); ++top) {
    if (!covers(connection, chain, **top)) continue;
    if (auto found = stack_between(all, first_token_height, {}, (*top)->last_hash)) return *found;
  }
  return {};
}

stack mempool_stack(std::span<const segment> all) {
  stack segments;
  for (const segment& each : all) {
    if (each.kind == segment_kind::mempool && each.state == segment_state::complete)
      segments.push_back(each);
  }
  std::ranges::sort(segments, {}, &segment::first);
  std::int64_t next = 0;
  const auto breaks = [&](const segment& each) {
    return each.first != std::exchange(next, each.last + 1);
  };
  segments.erase(std::ranges::find_if(segments, breaks), segments.end());
  return segments;
}

std::int64_t change::size_bytes() const {
  std::int64_t size = 0;
  for (const auto* rows : {&directory, &chunks}) {
    for (const row& each : *rows) size += std::ssize(each.data);
  }
  return size;
}

void apply(storage::database& connection, const change& made) {
  std::int64_t rows_left = rows_deleted_per_change;
  for (const segment& going : made.dropped) drop(connection, going, rows_left);
  if (made.written) store_segment(connection, *made.written);
  store_rows(connection, "INSERT OR REPLACE INTO ledger_directory VALUES(?, ?)", made.directory);
  store_rows(connection, "INSERT OR REPLACE INTO ledger_chunk VALUES(?, ?)", made.chunks);
}

void erase_ledger(storage::database& connection) {
  connection.execute(
      "DELETE FROM ledger_segment; DELETE FROM ledger_directory; DELETE FROM ledger_chunk");
}

}  // namespace dovetail::ledger
