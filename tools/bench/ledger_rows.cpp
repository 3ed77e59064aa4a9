// What an answer reads from a cold disk, and the time that it takes warm, on settled stores.

#include "tools/bench/ledger_rows.hpp"

#include <fmt/format.h>

#include <fstream>

#include "storage/answers/answers.hpp"
#include "storage/core/database.hpp"
#include "storage/read/account/address_history.hpp"
#include "storage/read/merkle_proofs.hpp"
#include "tools/bench/disk_floor.hpp"
#include "tools/bench/planted_chain.hpp"

namespace dovetail::bench {
namespace {

/// Asks, and returns whether the answer was right.
using question = std::function<bool(query::node_view&)>;

/// Places in a store to ask about, found before anything is measured.
struct landmarks {
  explicit landmarks(const std::filesystem::path& database) {
    query::reader source{database};
    const query::reader::snapshot current{source};
    const query::stored_node node = query::choose_node(source, {});
    const auto first_full = source.connection().integer(
        "SELECT min(height) FROM block WHERE transaction_count >= 2500");
    middle = static_cast<block_height>((first_full.value() + node.chain.tip.height) / 2);
    const auto block = source.nearest_block(node.id, middle, query::direction::forwards).value();
    const auto copy = source.load(block.first_transaction + block.transaction_count / 2).value();
    txid = copy.hash;
    spent = copy.view.inputs().at(0).previous;
  }

  /// Of the blocks that are full.
  block_height middle;
  hash256 txid;
  outpoint spent;
};

struct cost {
  double cold_reads = 0;
  double cold_megabytes = 0;
  double cold_ms = 0;
  double warm_ms = 0;
};

/// The process's read calls, and the bytes that they and read-ahead took from the disk.
std::pair<double, double> reads_so_far() {
  std::ifstream file{"/proc/self/io"};
  std::map<std::string, double> counts;
  for (std::string name; file >> name;) file >> counts[name];
  return {counts.at("syscr:"), counts.at("read_bytes:")};
}

query::account account_of(query::node_view& view, const bytes& script) {
  return {view, query::account_name::script(script)};
}

question about_unused(std::uint64_t number) {
  return [number](query::node_view& view) {
    return account_of(view, simnode::address_script((1ULL << 50) + number)).totals().transactions ==
           0;
  };
}

/// The reader has served other scripts before, as a running process would have.
cost cost_of(const std::filesystem::path& database, const question& ask) {
  constexpr int earlier_questions = 200;
  constexpr int warm_repeats = 9;
  query::reader source{database};
  const auto answer = [&](const question& asked) {
    const query::reader::snapshot current{source};
    query::node_view view{source, query::choose_node(source, {})};
    if (!asked(view)) throw std::runtime_error{"a look-up gave a wrong answer"};
  };
  for (int number = 1; number <= earlier_questions; ++number) answer(about_unused(number));
  evict(database);
  const auto idle = reads_so_far();
  const auto before = reads_so_far();
  const stopwatch cold;
  answer(ask);
  const double cold_ms = cold.seconds() * 1000;
  const auto after = reads_so_far();
  std::vector<double> warm;
  while (warm.size() < warm_repeats) {
    const std::clock_t start = std::clock();
    answer(ask);
    warm.push_back(1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return {after.first - before.first - (before.first - idle.first),
          (after.second - before.second) / 1e6, cold_ms, median(warm)};
}

question whole_history(const planted_script& planted) {
  return [planted](query::node_view& view) {
    const auto held = account_of(view, planted.script());
    std::int64_t entries = 0;
    for (query::account::history_cursor all{held, query::direction::forwards}; all.next();)
      ++entries;
    return entries == planted.entries();
  };
}

question unspent_outputs(const planted_script& planted) {
  return [planted](query::node_view& view) {
    const auto held = account_of(view, planted.script());
    std::int64_t coins = 0;
    for (query::account::coin_cursor all{held, query::direction::forwards}; all.next();) ++coins;
    return coins == planted.unspent();
  };
}

question everything_of(const planted_script& planted) {
  return [planted](query::node_view& view) {
    return whole_history(planted)(view) && unspent_outputs(planted)(view);
  };
}

bool ask_balance(query::node_view& view) {
  return account_of(view, busy_script.script()).totals().coins == busy_script.unspent();
}

question history_page(std::optional<block_height> before) {
  return [before](query::node_view& view) {
    query::history_request request;
    if (before) request.before = {*before};
    return query::address_history(view, busy_script.script(), request).entries.size() ==
           request.length;
  };
}

bool ask_token(query::node_view& view) {
  return query::token_answer(view.source(), planted_category.hex(),
                             {.list_max = 100})["holder_count"] == planted_token_holders;
}

question ask_proof(block_height height) {
  return [height](query::node_view& view) {
    const auto block =
        view.source().nearest_block(view.node().id, height, query::direction::forwards).value();
    return query::prove_position(view.source(), block, block.transaction_count / 3).has_value();
  };
}

/// Limits of 0 are not judged.
struct read_target {
  std::string name;
  question ask;
  double megabytes = 0;
  double warm_ms = 0;
  double reads = 0;

  std::string text() const {
    if (reads > 0) return fmt::format("at most {} reads", reads);
    return fmt::format("under {} MB{}", megabytes,
                       warm_ms > 0 ? fmt::format("; under {} ms", warm_ms) : "");
  }
  bool is_met_by(const cost& taken) const {
    if (reads > 0) return taken.cold_reads <= reads;
    return taken.cold_megabytes < megabytes && (warm_ms == 0 || taken.warm_ms < warm_ms);
  }
  /// The most that any judged figure has grown.
  double growth(const cost& small, const cost& large) const {
    if (reads > 0) return std::max(large.cold_reads, 1.0) / std::max(small.cold_reads, 1.0);
    return std::max(large.cold_megabytes / small.cold_megabytes,
                    warm_ms > 0 ? large.warm_ms / small.warm_ms : 0);
  }
};

nlohmann::json figures_of(const cost& taken) {
  return {{"cold_reads", taken.cold_reads},
          {"cold_megabytes", taken.cold_megabytes},
          {"cold_ms", taken.cold_ms},
          {"warm_cpu_ms", taken.warm_ms}};
}

/// The command ends too soon for its memory to be sampled, so it is denied any more than the
/// target.
row huge_address_row(const std::filesystem::path& small, const std::filesystem::path& large) {
  const auto seconds_for = [](const std::filesystem::path& database) {
    const auto command = rig::dovetail_command(
        {"address", "--script", to_hex(huge_script.script()), "--db", database});
    std::vector<double> seconds;
    while (seconds.size() < 5) {
      const auto ended = rig::child_process{command, {.memory_bytes_max = 100'000'000}}.wait();
      if (ended.status != 0 ||
          ended.out.find(std::to_string(huge_script.entries())) == std::string::npos)
        throw std::runtime_error{"address failed: " + ended.err};
      seconds.push_back(ended.wall_seconds);
    }
    return median(seconds);
  };
  const double base = seconds_for(small);
  const double taken = seconds_for(large);
  return {"`dovetail address` for a script with a million outputs",
          fmt::format("{:.0f} ms from launch to exit, with memory limited to 100 MB; {:.2f} times "
                      "the small chain",
                      1000 * taken, taken / base),
          "under 100 ms and 100 MB; at most 2 times",
          taken < 0.1 && taken <= 2 * base,
          {{"seconds", taken}, {"small_seconds", base}}};
}

std::vector<read_target> targets_among(const landmarks& known) {
  return {
      {"A script of 100,000 entries: its whole history", whole_history(busy_script), 10, 50},
      {"Its balance", ask_balance, 0.4, 1},
      {"Its newest 100 entries", history_page({}), 0.4, 1},
      {"100 entries from the middle", history_page(known.middle), 0.4, 1},
      {"Its 9,000 unspent outputs", unspent_outputs(busy_script), 2, 7},
      {"Supply and holders of a token with 20,000 outputs", ask_token, 2, 7},
      {"History and unspent outputs of a script of 2,000 entries", everything_of(middling_script),
       1},
      {"The same for one of 20", everything_of(small_script), 1},
      {.name = "An unused script", .ask = about_unused(0), .reads = 4},
      {.name = "A merkle proof", .ask = ask_proof(known.middle), .reads = 20},
      {.name = "A transaction by its txid",
       .ask = [known](query::node_view& view) { return view.find(known.txid).has_value(); },
       .reads = 40},
      {.name = "An output's spender",
       .ask = [known](query::node_view& view) { return view.spend_of(known.spent).has_value(); },
       .reads = 40}};
}

void measure_ledger(context& bench) {
  const auto settled = [&](std::int64_t transactions) {
    return bench.synced_database(planted_chain(transactions), {"--until-settled"});
  };
  const auto small = settled(bench.settings().small);
  compare_cold_reads(bench, small, settled(bench.settings().large));
}

const group ledger_rows{"ledger", 65, measure_ledger};

}  // namespace

void compare_cold_reads(context& bench, const std::filesystem::path& small,
                        const std::filesystem::path& large) {
  const std::vector<read_target> of_small = targets_among(landmarks{small});
  auto same = of_small.begin();
  for (const read_target& target : targets_among(landmarks{large})) {
    const cost base = cost_of(small, same++->ask);
    const cost taken = cost_of(large, target.ask);
    const double growth = target.growth(base, taken);
    bench.add(
        {target.name,
         fmt::format(
             "cold {:.3g} MB in {} reads, {:.3g} ms; warm {:.3g} ms; {:.2f} times the small chain",
             taken.cold_megabytes, taken.cold_reads, taken.cold_ms, taken.warm_ms, growth),
         target.text() + "; at most 2 times",
         target.is_met_by(base) && target.is_met_by(taken) && growth <= 2,
         {{"large", figures_of(taken)}, {"small", figures_of(base)}}});
  }
  bench.add(huge_address_row(small, large));
}

}  // namespace dovetail::bench
