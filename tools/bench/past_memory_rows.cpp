// Whether costs stay level once the store is larger than the machine's memory.

#include <fmt/format.h>
#include <unistd.h>

#include "storage/core/disk_space.hpp"
#include "storage/read/account/account.hpp"
#include "tools/bench/ledger_rows.hpp"
#include "tools/bench/temporary_watch.hpp"
#include "tools/bench/vast_chain.hpp"
#include "tools/rig/plain_tables.hpp"

namespace dovetail::bench {
namespace {

/// In seconds for each transaction.
struct unit_cost {
  double synced = 0;
  double settled = 0;
};

void check_giant(const std::filesystem::path& database, std::int64_t entries) {
  query::reader source{database};
  const query::reader::snapshot current{source};
  query::node_view view{source, query::choose_node(source, {})};
  const query::account giant{view, query::account_name::script(vast_chain::giant_script())};
  if (giant.totals().transactions != entries || giant.totals().outputs != entries)
    throw std::runtime_error{"the busiest script has a wrong history"};
}

/// The second run settles what the first has synced, so one download gives both times.
unit_cost sync_and_settle(context& bench, std::int64_t size,
                          const std::filesystem::path& database) {
  const vast_chain chain{size};
  const simnode::server node = chain.serve();
  const rig::arguments nodes{node.node_argument(context::node_name)};
  const temporary_watch watch{storage::ledger_folder(database)};
  const auto synced = rig::sync(database, nodes, {}, std::chrono::hours{24});
  const auto settled = rig::sync(database, nodes, {"--until-settled"}, std::chrono::hours{24});
  check_giant(database, chain.giant_entries());

  rig::plain_tables stored{database};
  const auto count =
      static_cast<double>(stored.integer("SELECT sum(transaction_count) FROM block"));
  const std::int64_t block_bytes = stored.integer("SELECT sum(size_bytes) FROM block");
  const std::int64_t file_bytes = rig::stored_bytes(database);
  const double seconds = synced.wall_seconds + settled.wall_seconds;
  const double peak = megabytes(std::max(synced.peak_rss_bytes, settled.peak_rss_bytes));
  const double memory = megabytes(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  bench.add_rate({"Synced", count, count / synced.wall_seconds});
  bench.add_rate({"With the ledger", count, count / seconds});
  bench.add(
      {fmt::format("{:.0f} million transactions, {:.1f} GB", count / 1e6,
                   megabytes(block_bytes) / 1e3),
       fmt::format("synced in {:.1f} s and settled in {:.1f} s, {:.2f} times that; {:.0f} MB; "
                   "the file is {:.2f} times the blocks and {:.2f} times the machine's memory",
                   synced.wall_seconds, seconds, seconds / synced.wall_seconds, peak,
                   megabytes(file_bytes) / megabytes(block_bytes), megabytes(file_bytes) / memory),
       "at most 2 times; at most 460 MB",
       seconds <= 2 * synced.wall_seconds && peak <= 460,
       {{"synced_seconds", synced.wall_seconds},
        {"settled_seconds", seconds},
        {"sync_cpu_seconds", synced.cpu_seconds},
        {"settling_cpu_seconds", settled.cpu_seconds},
        {"block_bytes", block_bytes},
        {"file_bytes", file_bytes}}});
  bench.add(watch.as_row("Its temporary files", block_bytes));
  return {synced.wall_seconds / count, seconds / count};
}

void measure_past_memory(context& bench) {
  const options& settings = bench.settings();
  const std::filesystem::path folder = bench.fresh_database().parent_path();
  sync_and_settle(bench, settings.small, folder / "small.db");
  const unit_cost base = sync_and_settle(bench, settings.large, folder / "large.db");
  const unit_cost vast = sync_and_settle(bench, settings.vast, folder / "vast.db");
  const double sync_growth = vast.synced / base.synced;
  const double growth = vast.settled / base.settled;
  bench.add(
      {"The cost of a transaction, against the chain before",
       fmt::format("{:.2f} times to sync, and {:.2f} times with the ledger", sync_growth, growth),
       "at most 1.5 times",
       std::max(sync_growth, growth) <= 1.5,
       {{"sync_ratio", sync_growth}, {"ratio", growth}}});
  compare_cold_reads(bench, folder / "large.db", folder / "vast.db");
}

const group past_memory_group{"past-memory", 200, measure_past_memory, group::running::by_name};

}  // namespace
}  // namespace dovetail::bench
