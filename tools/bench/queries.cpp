// Look-ups in process, each in a new snapshot, with the file in the system's cache.

#include <fmt/format.h>

#include <csignal>

#include "storage/answers/answers.hpp"
#include "storage/read/account/address_history.hpp"
#include "storage/read/account/payer_filter.hpp"
#include "storage/read/account/unspent_cursor.hpp"
#include "storage/read/lookups.hpp"
#include "tools/bench/bench.hpp"
#include "tools/bench/settled_copy.hpp"
#include "tools/rig/plain_tables.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::bench {
namespace {

using query::reader;

struct query_timing {
  double median_ms = 0;
  double p99_ms = 0;
  /// The mean, which shows whether other programs got in the way.
  double cpu_ms = 0;
};

class query_trial {
public:
  explicit query_trial(const std::filesystem::path& database) : source_{database} {
    const reader::snapshot current{source_};
    node_ = query::choose_node(source_, {});
    pick_samples();
  }

  /// Needed for the busy address's and the authchain's figures.
  void pick_heavy_subjects() {
    const reader::snapshot current{source_};
    pick_busy_address();
    pick_authchain();
  }

  query_timing by_txid() {
    return time(samples_.size(), [&](query::node_view&, std::size_t at) {
      return query::find_transaction(source_, samples_[at].hash).has_value();
    });
  }

  query_timing spender() {
    return time(samples_.size(), [&](query::node_view& view, std::size_t at) {
      return view.spend_of(samples_[at].view.inputs()[0].previous).has_value();
    });
  }

  query_timing small_address() {
    return time(small_scripts_.size(), [&](query::node_view&, std::size_t at) {
      return !query::address_answer(source_, {small_scripts_[at], true}, {})["history"].empty();
    });
  }

  query_timing busy_history() {
    return time(repeats, [&](query::node_view& view, std::size_t) {
      return query::address_history(view, busy_script_, {100, {}}).has_more;
    });
  }

  query_timing busy_unspent() {
    return time(repeats, [&](query::node_view& view, std::size_t) {
      std::size_t count = 0;
      for (query::unspent_cursor coins{view, query::output_match::script(busy_script_)};
           coins.next() != nullptr;) {
        ++count;
      }
      return count == busy_unspent_;
    });
  }

  /// A shorter chain's time is scaled to 1,000 steps.
  query_timing authchain() {
    const auto taken = time(repeats, [&](query::node_view& view, std::size_t) {
      return follow(view, authbase_) == authchain_steps;
    });
    const double scale = static_cast<double>(steps_wanted) / authchain_steps;
    return {taken.median_ms * scale, taken.p99_ms * scale, taken.cpu_ms * scale};
  }

  std::size_t busy_transactions = 0;
  int authchain_steps = 0;

private:
  static constexpr std::size_t repeats = 3;
  static constexpr int steps_wanted = 1000;

  /// The first pass only warms the cache. `ask` returns whether it found what it should.
  query_timing time(std::size_t count,
                    const std::function<bool(query::node_view&, std::size_t)>& ask) {
    std::vector<double> times(count);
    std::clock_t warm_at = 0;
    for (std::size_t turn = 0; turn < 2 * count; ++turn) {
      if (turn == count) warm_at = std::clock();
      const stopwatch watch;
      const reader::snapshot current{source_};
      query::node_view view{source_, node_};
      if (!ask(view, turn % count)) throw std::runtime_error{"a look-up gave a wrong answer"};
      times[turn % count] = watch.seconds() * 1000;
    }
    const double cpu_ms = 1000.0 * static_cast<double>(std::clock() - warm_at) / CLOCKS_PER_SEC;
    return {median(times), quantile(times, 0.99), cpu_ms / static_cast<double>(count)};
  }

  void pick_samples() {
    constexpr std::size_t sample_count = 2000;
    constexpr std::size_t small_payers_max = 10;
    simnode::random_source random{1};
    const auto last = source_.first_in({}, query::direction::backwards).value().id;
    while (samples_.size() < sample_count) {
      auto copy = source_.load(static_cast<query::transaction_id>(random.below(last)));
      if (!copy || copy->view.is_coinbase()) continue;
      const auto script = locking_bytecode_of(copy->view.outputs()[0].script);
      if (source_.payers(script).size() <= small_payers_max)
        small_scripts_.push_back(to_hex(script));
      samples_.push_back(std::move(*copy));
    }
  }

  /// The quietest of the busy addresses that has about 100,000 transactions or more.
  void pick_busy_address() {
    query::node_view view{source_, node_};
    for (std::uint64_t rank = 32; rank > 0 && busy_transactions < 90'000; rank /= 2) {
      busy_script_ = simnode::address_script(rank - 1);
      const auto summary = query::account{view, query::account_name::script(busy_script_)}.totals();
      busy_transactions = summary.transactions;
      busy_unspent_ = summary.coins;
    }
  }

  static int follow(query::node_view& view, const hash256& base) {
    int steps = 0;
    for (query::authchain_cursor chain{view, base}; steps < steps_wanted && chain.next();) ++steps;
    return steps;
  }

  /// The longest among the categories of the first blocks.
  void pick_authchain() {
    query::node_view view{source_, node_};
    std::set<hash256> tried;
    for (auto first = query::transaction_cursor::all(source_, {.ids = early_ids()});
         const auto copy = first.next();) {
      for (const auto& output : copy->view.outputs()) {
        const auto token = split_token(output.script).token;
        if (!token || !tried.insert(token->category).second) continue;
        const int steps = follow(view, token->category);
        if (steps > authchain_steps)
          std::tie(authbase_, authchain_steps) = std::pair{token->category, steps};
      }
    }
  }

  query::transaction_range early_ids() {
    // Blocks are numbered as they arrive, and the first category is made in block 1 or 2.
    const auto first = source_.nearest_block(node_.id, 1, query::direction::forwards).value();
    const auto second = source_.nearest_block(node_.id, 2, query::direction::forwards).value();
    return first.transaction_count > 1 ? first.transactions() : second.transactions();
  }

  reader source_;
  query::stored_node node_;
  std::vector<query::transaction_copy> samples_;
  std::vector<std::string> small_scripts_;
  bytes busy_script_;
  std::size_t busy_unspent_ = 0;
  hash256 authbase_;
};

struct query_target {
  std::string name;
  query_timing (query_trial::*measure)();
  double median_ms;
  /// 0 where there are too few runs for one.
  double p99_ms;
};

void add_query_rows(context& shared, const query_target& target, query_trial& small,
                    query_trial& large) {
  const auto [base, base_p99, base_cpu] = (small.*target.measure)();
  const auto [taken, p99, cpu] = (large.*target.measure)();
  const bool has_p99 = target.p99_ms > 0;
  shared.add({target.name,
              fmt::format("{:.4g} ms{}", taken, has_p99 ? fmt::format(", p99 {:.3g} ms", p99) : ""),
              fmt::format("under {} ms{}", target.median_ms,
                          has_p99 ? fmt::format(", p99 under {} ms", target.p99_ms) : ""),
              taken < target.median_ms && (!has_p99 || p99 < target.p99_ms),
              {{"median_ms", taken}, {"p99_ms", p99}, {"cpu_ms", cpu}}});
  shared.add({"The same, against the small chain",
              fmt::format("{:.2f} times its {:.3g} ms", taken / base, base),
              "at most 2 times",
              taken <= 2 * base,
              {{"small_median_ms", base}, {"small_p99_ms", base_p99}, {"small_cpu_ms", base_cpu}}});
}

/// From a block's announcement until it is readable, with and without a query that never ends.
void measure_tip_under_query(context& shared) {
  simnode::miner chain{"bch-regtest", 1, simnode::features::bitcoin_cash()};
  chain.extend(simnode::genesis_id, 40, {.transactions = 2500});
  auto node = serve(chain.tree());
  const auto database = shared.fresh_database();
  rig::child_process indexer{rig::run_command(database, {node.node_argument(context::node_name)})};
  rig::plain_tables tables{database};
  std::int64_t blocks = 41;
  const auto await_blocks = [&] {
    const auto saved = [&] { return tables.block_count() == blocks; };
    if (!rig::wait_until(saved, rig::patience, std::chrono::milliseconds{1})) {
      throw std::runtime_error{"a block was not saved: " + indexer.err()};
    }
  };
  const auto tip_ms = [&] {
    std::vector<double> times;
    while (times.size() < 15) {
      const auto tip = node.with(
          [&](simnode::node& core) { return chain.extend(core.tip(), 1, {.transactions = 2500}); });
      const stopwatch watch;
      node.with([&](simnode::node& core) { core.set_tip(tip); });
      ++blocks;
      await_blocks();
      times.push_back(watch.seconds() * 1000);
    }
    return median(times);
  };
  await_blocks();
  const double alone = tip_ms();
  rig::child_process heavy{
      rig::dovetail_command({"sql", "SELECT count(*) FROM input, output", "--db", database})};
  if (!rig::wait_until([&] { return !heavy.err().empty(); }))
    throw std::runtime_error{"no scan began"};
  const double beside = tip_ms();
  shared.add({"A 1 MB block, announced to readable, during an endless scan",
              fmt::format("{:.1f} ms; {:.1f} ms without the scan", beside, alone),
              "under 50 ms",
              heavy.running() && beside < 50,
              {{"with_query_ms", beside}, {"alone_ms", alone}}});
  indexer.stop(SIGINT);
}

std::int64_t run_count(const std::filesystem::path& database) {
  return rig::plain_tables{database}.integer("SELECT count(*) FROM index_run");
}

void measure_look_ups(context& shared) {
  const auto small_synced =
      shared.synced_database(chain_recipe::mainnet_shape(shared.settings().small));
  const auto large_synced =
      shared.synced_database(chain_recipe::mainnet_shape(shared.settings().large));
  const double unsettled_ms = query_trial{large_synced}.by_txid().median_ms;
  const auto directory = shared.fresh_database().parent_path();
  std::filesystem::create_directory(directory / "small");
  const auto large_settled = settled_copy(large_synced, directory);
  shared.add({"Transaction by txid straight after a sync, before the index settles",
              fmt::format("{:.3g} ms over {} runs; the rows below have {}", unsettled_ms,
                          run_count(large_synced), run_count(large_settled)),
              "",
              true,
              {{"median_ms", unsettled_ms}}});
  query_trial small{settled_copy(small_synced, directory / "small")};
  query_trial large{large_settled};
  small.pick_heavy_subjects();
  large.pick_heavy_subjects();
  const std::vector<query_target> targets{
      {fmt::format("Transaction by txid, among {}", shared.settings().large), &query_trial::by_txid,
       1, 10},
      {"Spender of an outpoint", &query_trial::spender, 1, 10},
      {"Balance, unspent outputs and history of a small address", &query_trial::small_address, 1,
       10},
      {fmt::format("Newest 100 entries of an address with {} transactions ({} on the small chain)",
                   large.busy_transactions, small.busy_transactions),
       &query_trial::busy_history, 20, 0},
      {"Its unspent set", &query_trial::busy_unspent, 1000, 0},
      {fmt::format("Authchain of 1,000 steps (timed over {}; {} on the small chain)",
                   large.authchain_steps, small.authchain_steps),
       &query_trial::authchain, 50, 0}};
  for (const auto& target : targets) add_query_rows(shared, target, small, large);
}

void measure_queries(context& shared) {
  measure_look_ups(shared);
  measure_tip_under_query(shared);
}

const group query_rows{"queries", 60, measure_queries};

}  // namespace
}  // namespace dovetail::bench
