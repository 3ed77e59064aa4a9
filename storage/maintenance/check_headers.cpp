#include "storage/maintenance/check_headers.hpp"

#include <fmt/format.h>

#include "storage/core/database.hpp"
#include "storage/core/node_reader.hpp"
#include "storage/core/span_roots.hpp"
#include "storage/core/whole_headers.hpp"
#include "storage/write/header_writer.hpp"

namespace dovetail::storage {
namespace {

std::vector<std::int64_t> damaged_header_runs(database& connection) {
  std::vector<std::int64_t> ids;
  for (auto row = connection.query("SELECT id, data FROM header_run"); row.step();) {
    if (!stored_run::decode(row.integer(0), row.blob(1))) ids.push_back(row.integer(0));
  }
  return ids;
}

/// Whether the node has every header that its `whole_below` claims.
bool has_claimed_headers(database& connection, const node_progress& chain) {
  constexpr block_height window_heights = 50 * header_run_heights;
  const std::int64_t end =
      connection
          .integer("SELECT whole_below FROM node_chain WHERE node_internal_id = ?", chain.node)
          .value_or(0);
  if (end < 1 || end > std::max(chain.tip.height, 0) + 1) return false;
  for (block_height first = 1; first < end; first += window_heights) {
    const auto last =
        static_cast<block_height>(std::min<std::int64_t>(end, first + window_heights) - 1);
    const header_window window{connection, chain.node, {first, last}};
    if (window.found() != window.hashes.size()) return false;
  }
  return true;
}

bool has_sound_roots(database& connection, const node_progress& chain) {
  try {
    std::int32_t span = 0;
    for (const auto& root :
         read_span_roots(connection, chain.node, (chain.tip.height + 1) / span_heights)) {
      if (root && *root != work_out_span_root(connection, chain.node, span)) return false;
      ++span;
    }
    return true;
  } catch (const error& problem) {
    if (problem.kind() != fault::damaged) throw;
    return false;
  }
}

}  // namespace

void check_whole_headers(database& connection, damage_report& report) {
  if (connection.format() == 1) return;
  const std::size_t damaged = damaged_header_runs(connection).size();
  if (damaged > 0) report.note(fmt::format("rows of headers fail their checksums: {}", damaged));
  for (const stored_chain& stored : read_stored_chains(connection)) {
    const node_progress& chain = stored.progress;
    if (report.bad_chains.contains(chain.node)) continue;
    if (damaged == 0 && !has_claimed_headers(connection, chain)) {
      report.note(fmt::format("some headers of node {} are missing", chain.node));
    }
    if (!has_sound_roots(connection, chain)) {
      report.note(fmt::format("a root of the block hashes of node {} is wrong", chain.node));
    }
  }
}

void drop_damaged_headers(database& connection) {
  for (const std::int64_t id : damaged_header_runs(connection)) {
    connection.run("DELETE FROM header_run WHERE id = ?", id);
  }
}

void mend_whole_headers(database& connection) {
  connection.execute("DELETE FROM header_root; UPDATE node_chain SET whole_below = 1");
  for (const node_progress& chain : read_progress(connection)) {
    write_span_roots(connection, chain.node, {0, chain.tip.height});
    raise_whole_below(connection, chain.node, chain.tip.height);
  }
}

}  // namespace dovetail::storage
