// A pass and a merge give the same rows for the same blocks. So each node's segments are merged,
// its blocks are passed over again, and the two results are compared without storing either.

#include <fmt/format.h>
#include <unistd.h>

#include <boost/scope_exit.hpp>
#include <set>

#include "storage/core/checksum.hpp"
#include "storage/core/sqlite.hpp"
#include "storage/ledger/directory.hpp"
#include "storage/ledger_build/builder.hpp"
#include "storage/ledger_build/plan.hpp"
#include "storage/maintenance/checks.hpp"
#include "storage/read/account/account.hpp"

namespace dovetail::storage {
namespace {

std::uint64_t fingerprint_of_rows(ledger::job& work, query::node_view& chain,
                                  std::string_view stage, const progress_callback& progress) {
  constexpr double steps_shown = 1000;
  std::uint64_t sum = 0;
  for (;;) {
    const ledger::change made = work.step(chain);
    for (const ledger::row& each : made.directory) sum += checksum(each.data, each.id);
    for (const ledger::row& each : made.chunks)
      sum += std::uint64_t{checksum(each.data, each.id)} << 32;
    progress(stage, std::llround(steps_shown * work.share_done()), std::llround(steps_shown));
    if (made.written && made.written->state == ledger::segment_state::complete) return sum;
  }
}

bool matches_blocks(query::node_view& chain, const ledger::stack& segments, std::uint64_t stored,
                    const progress_callback& progress) {
  const ledger::segment whole = ledger::joined(segments);
  const ledger::build_limits limits;
  const std::string file = sqlite3_db_filename(chain.source().connection().handle(), "main");
  std::filesystem::path folder;
  if (!file.empty() && whole.transactions > limits.small_pass_transactions)
    folder = fmt::format("{}-verify-{}", file, ::getpid());
  BOOST_SCOPE_EXIT_ALL(&) {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  };
  const auto pass = ledger::make_pass(whole, {}, folder, limits);
  return fingerprint_of_rows(*pass, chain, "parts of the ledger against the blocks", progress) ==
         stored;
}

void check_segments(database& connection, damage_report& report,
                    const progress_callback& progress) {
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
    const std::uint64_t stored =
        fingerprint_of_rows(*merge, chain, "parts of the ledger", progress);
    if (blocks_are_sound && !matches_blocks(chain, segments, stored, progress)) {
      report.note(fmt::format("node {}: its ledger differs from its blocks", node.name));
      report.bad_ledger = true;
    }
  }
}

}  // namespace

void check_ledger(database& connection, damage_report& report, const progress_callback& progress) {
  try {
    check_segments(connection, report, progress);
  } catch (const error& problem) {
    if (problem.kind() != fault::damaged) throw;
    report.note(fmt::format("the ledger cannot be read: {}", problem.what()));
    report.bad_ledger = true;
  }
}

}  // namespace dovetail::storage
