// Whether an analyst's totals over a whole chain take linear time and bounded memory.

#include <fmt/format.h>

#include "tools/bench/planted_chain.hpp"
#include "tools/rig/plain_tables.hpp"

namespace dovetail::bench {
namespace {

// Both are recipes of the manual.

constexpr const char* daily_fees_recipe = R"sql(
WITH by_block AS (
  SELECT timestamp, count(*) AS transactions, sum(fee_satoshis) AS fees, count(fee_satoshis) AS known
  FROM chain_transaction JOIN tx ON hash = transaction_hash
  WHERE node_name = :node GROUP BY height)
SELECT date(timestamp, 'unixepoch') AS day, count(*) AS blocks, sum(transactions) AS transactions,
       coalesce(sum(fees), 0) AS fees, sum(transactions - 1 - known) AS unknown_fees
FROM by_block GROUP BY day ORDER BY day
)sql";

constexpr const char* past_set_recipe = R"sql(
SELECT count(*) AS txouts, sum(value_satoshis) AS satoshis
FROM chain_output
WHERE node_name = :node AND height <= :height
  AND (spent_height IS NULL OR spent_height > :height) AND is_spendable
)sql";

/// Both recipes, run by the real binary on a settled store of the planted chain.
struct analysis_trial {
  analysis_trial(context& bench, std::int64_t size)
      : database{bench.synced_database(planted_chain(size), {"--until-settled"})} {
    rig::plain_tables stored{database};
    transactions = stored.integer("SELECT sum(transaction_count) FROM block");
    fees = ask(daily_fees_recipe);
    past_set = ask(past_set_recipe, stored.integer("SELECT max(height) * 3 / 4 FROM block"));
    check_answers();
  }

  rig::outcome ask(const std::string& sql, std::optional<std::int64_t> height = {}) const {
    rig::arguments words{"sql",
                         sql,
                         "--json",
                         "--db",
                         database,
                         "--param",
                         fmt::format("node={}", context::node_name)};
    if (height) words = rig::joined(words, {"--param", fmt::format("height={}", *height)});
    rig::outcome ended = rig::run(rig::dovetail_command(words), {}, std::chrono::hours{1});
    if (ended.status != 0) throw std::runtime_error{ended.err};
    return ended;
  }

  /// Every transaction is counted, and only the planted payments, which spend from nowhere, lack
  /// a fee.
  void check_answers() const {
    std::int64_t uncounted = transactions;
    std::int64_t from_nowhere = planted_token_outputs + busy_script.payments +
                                middling_script.payments + small_script.payments +
                                huge_script.payments;
    for (const auto& day : nlohmann::json::parse(fees.out)) {
      uncounted -= day["transactions"].get<std::int64_t>();
      from_nowhere -= day["unknown_fees"].get<std::int64_t>();
    }
    if (uncounted != 0 || from_nowhere != 0) throw std::runtime_error{"the daily fees are wrong"};
    if (nlohmann::json::parse(past_set.out).at(0)["txouts"] <= 0)
      throw std::runtime_error{"the unspent set is empty"};
  }

  std::filesystem::path database;
  std::int64_t transactions = 0;
  rig::outcome fees;
  rig::outcome past_set;
};

void measure_analysis(context& bench) {
  const analysis_trial small{bench, bench.settings().small};
  const analysis_trial large{bench, bench.settings().large};
  const auto add = [&](const char* name, rig::outcome analysis_trial::*run) {
    const rig::outcome& base = small.*run;
    const rig::outcome& taken = large.*run;
    const double growth = taken.wall_seconds / static_cast<double>(large.transactions) /
                          (base.wall_seconds / static_cast<double>(small.transactions));
    const double peak = megabytes(std::max(base.peak_rss_bytes, taken.peak_rss_bytes));
    bench.add(
        {name,
         fmt::format("{:.1f} s in {:.0f} MB, against {:.1f} s in {:.0f} MB on the small chain; "
                     "{:.2f} times as long for each transaction",
                     taken.wall_seconds, megabytes(taken.peak_rss_bytes), base.wall_seconds,
                     megabytes(base.peak_rss_bytes), growth),
         "at most 1.5 times; at most 150 MB",
         growth <= 1.5 && peak <= 150,
         {{"seconds", taken.wall_seconds},
          {"small_seconds", base.wall_seconds},
          {"cpu_seconds", taken.cpu_seconds},
          {"small_cpu_seconds", base.cpu_seconds},
          {"peak_bytes", taken.peak_rss_bytes},
          {"small_peak_bytes", base.peak_rss_bytes},
          {"ratio", growth}}});
  };
  add("Daily fees over the whole chain", &analysis_trial::fees);
  add("The unspent set at three quarters of its height", &analysis_trial::past_set);
}

const group analysis_group{"analysis", 66, measure_analysis};

}  // namespace
}  // namespace dovetail::bench
