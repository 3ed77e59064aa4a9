// A pass and a merge give the same accounts for the same blocks. So each node's segments are
// merged, its blocks are passed over again, and the two results are compared without storing
// either.

#include <fmt/format.h>

#include <set>

#include "storage/core/sqlite.hpp"
#include "storage/ledger/directory.hpp"
#include "storage/ledger_build/builder.hpp"
#include "storage/ledger_build/plan.hpp"
#include "storage/maintenance/checks.hpp"
#include "storage/read/account/account.hpp"

namespace dovetail::storage {
namespace {

std::uint64_t fingerprint_of(ledger::job& work, query::node_view& chain, std::string_view stage,
                             const progress_callback& progress) {
  constexpr double steps_shown = 1000;
  std::uint64_t sum = 0;
  for (;;) {
    const ledger::change made = work.step(chain);
    sum += made.fingerprint;
    progress(stage, std::llround(steps_shown * work.share_done()), std::llround(steps_shown));
    if (made.written && made.written->state == ledger::segment_state::complete) return sum;
  }
}

bool matches_blocks(query::node_view& chain, const ledger::stack& segments, std::uint64_t stored,
                    const progress_callback& progress, const config::disk_settings& disk) {
  ledger::segment whole = ledger::blocks_from(chain, 0, ledger::top_of(segments));
  whole.counts_outputs = ledger::joined(segments).counts_outputs;
  const ledger::build_limits limits{.reserve_bytes = disk.reserve_bytes};
  const std::string file = sqlite3_db_filename(chain.source().connection().handle(), "main");
  ledger::scratch_place where{.has_names = false};
  if (!file.empty() && !limits.is_small(whole)) {
    where.folder = temporary_folder(file, disk);
    require_room(where.folder, limits.room_for(whole), disk.reserve_bytes);
  }
  for (int attempts_left = 2;; --attempts_left) {
    try {
      const auto pass = ledger::make_pass(whole, {}, where, limits);
      return fingerprint_of(*pass, chain, "parts of the ledger against the blocks", progress) ==
             stored;
    } catch (const ledger::scratch_lost&) {
      if (attempts_left == 0) throw;
    }
  }
}

void check_segments(database& connection, damage_report& report, const progress_callback& progress,
                    const config::disk_settings& disk) {
  const bool blocks_are_sound = report.sound();
  const auto all = ledger::read_segments(connection);
  for (const ledger::segment& each : ledger::mempool_stack(all)) {
    ledger::directory_reader directory{connection, each};
    for (ledger::key next = 0; const auto* found = directory.seek(next);) next = found->listed + 1;
  }
  if (all.empty()) return;
  query::reader source{connection};
  const query::reader::snapshot current{source};
  std::set<std::int64_t> checked;
  for (const query::stored_node& node : source.nodes()) {
    const auto segments = query::ledger_of(source, node, all);
    if (segments.empty() || !checked.insert(segments.back().id).second) continue;
    query::node_view chain{source, node};
    const auto merge = ledger::make_merge(ledger::joined(segments), segments, {});
    const std::uint64_t stored = fingerprint_of(*merge, chain, "parts of the ledger", progress);
    if (blocks_are_sound && !matches_blocks(chain, segments, stored, progress, disk)) {
      report.note(fmt::format("node {}: its ledger differs from its blocks", node.name));
      report.bad_ledger = true;
    }
  }
}

}  // namespace

void check_ledger(database& connection, damage_report& report, const progress_callback& progress,
                  const config::disk_settings& disk) {
  try {
    check_segments(connection, report, progress, disk);
  } catch (const error& problem) {
    if (problem.kind() != fault::damaged) throw;
    report.note(fmt::format("the ledger cannot be read: {}", problem.what()));
    report.bad_ledger = true;
  }
}

}  // namespace dovetail::storage
