// What compression saves on real blocks, and what it costs beside a binary that has none.

#include <fmt/format.h>

#include <fstream>

#include "storage/core/disk_space.hpp"
#include "storage/write/prepared_contents.hpp"
#include "storage/write/writer.hpp"
#include "tools/bench/bench.hpp"
#include "tools/bench/disk_floor.hpp"
#include "tools/rig/plain_tables.hpp"

namespace dovetail::bench {
namespace {

constexpr const char* piece_bytes_sql = "SELECT sum(length(data)) FROM block_piece";
constexpr const char* block_bytes_sql = "SELECT sum(size_bytes) FROM block";

row stored_share_row(std::string name, const std::filesystem::path& database) {
  rig::plain_tables tables{database};
  const std::int64_t stored = tables.integer(piece_bytes_sql);
  const std::int64_t raw = tables.integer(block_bytes_sql);
  const double share = megabytes(stored) / megabytes(raw);
  return {std::move(name),
          fmt::format("{:.3f} of their {:.1f} MB, with offsets, merkle trees and checksums", share,
                      megabytes(raw)),
          "",
          true,
          {{"share", share}, {"stored_bytes", stored}, {"block_bytes", raw}}};
}

void measure_real_blocks(context& bench) {
  const std::filesystem::path& folder = bench.settings().real_blocks;
  storage::write_batch batch;
  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator{folder, absent}) {
    if (file.path().extension() != ".block" || file.file_size() <= 500'000) continue;
    std::ifstream in{file.path(), std::ios::binary};
    batch.blocks.push_back(
        storage::prepare_block(std::make_shared<const bytes>(std::istreambuf_iterator<char>{in},
                                                             std::istreambuf_iterator<char>{}),
                               0));
  }
  if (batch.blocks.empty()) {
    return bench.add({"Real blocks over 500 kB", "skipped: --real-blocks has none"});
  }
  const auto database = bench.fresh_database();
  storage::writer{database}.commit(batch, {});
  row line =
      stored_share_row(fmt::format("{} real blocks over 500 kB", batch.blocks.size()), database);
  line.target = "at most 0.85";
  line.met = line.figures["share"] <= 0.85;
  bench.add(std::move(line));
}

/// This binary and perhaps another, each with a store of its own, doing the same work in turns.
class binary_comparison {
public:
  explicit binary_comparison(context& bench) : bench_{bench} {
    const auto folder = bench.fresh_database().parent_path();
    entrants_.push_back({rig::dovetail_command({}).front(), folder / "own.db"});
    if (const auto& other = bench.settings().other_binary; !other.empty())
      entrants_.push_back({absolute(other), folder / "other.db"});
  }

  const std::filesystem::path& own_store() const { return entrants_.front().database; }

  /// `prepare` is given the store before each run. `times_max` is 0 for a row without a target.
  void measure(std::string name, const rig::arguments& words, double times_max, int repeats,
               const std::function<void(const std::filesystem::path&)>& prepare = {}) {
    std::vector<std::vector<double>> seconds(entrants_.size());
    std::vector<std::vector<double>> cpu_seconds(entrants_.size());
    std::set<std::string> answers;
    for (int turn = 0; turn < repeats; ++turn) {
      for (std::size_t at = 0; at < entrants_.size(); ++at) {
        const auto& [binary, database] = entrants_[at];
        if (prepare) prepare(database);
        const auto ended =
            rig::run(rig::joined({binary, "--db", database}, words), {}, std::chrono::hours{1});
        if (ended.status != 0) throw std::runtime_error{binary + " failed: " + ended.err};
        seconds[at].push_back(ended.wall_seconds);
        cpu_seconds[at].push_back(ended.cpu_seconds);
        if (words.front() != "run") answers.insert(ended.out);
      }
    }
    if (answers.size() > 1) throw std::runtime_error{"the answers differ: " + name};
    const double own = median(seconds.front());
    row line{std::move(name), fmt::format("{:.3g} s", own)};
    line.figures = {{"seconds", own}, {"cpu_seconds", median(cpu_seconds.front())}};
    if (entrants_.size() > 1) {
      const double other = median(seconds.back());
      line.measured +=
          fmt::format(", {:.2f} times the other binary's {:.3g} s", own / other, other);
      line.figures["other_seconds"] = other;
      line.figures["other_cpu_seconds"] = median(cpu_seconds.back());
      if (times_max > 0) line.target = fmt::format("at most {} times", times_max);
      line.met = times_max == 0 || own <= times_max * other;
    }
    bench_.add(std::move(line));
  }

private:
  struct entrant {
    std::string binary;
    std::filesystem::path database;
  };
  context& bench_;
  std::vector<entrant> entrants_;
};

void measure_compressed_reads(binary_comparison& both, int blocks, int repeats) {
  constexpr double times_max = 1.25;
  const auto ask = [&](std::string name, const std::string& sql) {
    both.measure(std::move(name), {"sql", sql}, times_max, repeats);
  };
  const auto sampled = fmt::format(
      "FROM block CROSS JOIN block_transaction AS mined ON block_internal_id = block.internal_id "
      "AND height BETWEEN {0} AND {0} + 3 CROSS JOIN",
      blocks / 2);
  const auto parents = fmt::format(
      "SELECT count(*), sum(tx.size_bytes) {} input ON input.transaction_hash = "
      "mined.transaction_hash CROSS JOIN tx ON tx.hash = outpoint_transaction_hash",
      sampled);
  ask("By txid, the parents of 10,000 transactions", parents);
  both.measure("The same, cold", {"sql", parents}, times_max, repeats, evict);
  ask("The spenders of their outputs",
      fmt::format("SELECT count(*), sum(input_index) {} input ON outpoint_transaction_hash = "
                  "mined.transaction_hash",
                  sampled));
  const std::string busiest = to_hex(simnode::address_script(0));
  ask("Every payment to the busiest address",
      fmt::format("SELECT count(*), sum(output_index) FROM output WHERE locking_bytecode = x'{}'",
                  busiest));
  ask("A scan of all outputs", "SELECT count(*), max(value_satoshis) FROM output");
  both.measure("A block, as received", {"block", std::to_string(blocks / 2), "--raw"}, times_max,
               repeats);
}

void measure_compression(context& bench) {
  measure_real_blocks(bench);
  const options& settings = bench.settings();
  chain_recipe recipe = chain_recipe::mainnet_shape(settings.small);
  recipe.name = "real-repeats";
  recipe.features.real_repeats = true;
  const auto node = serve(bench.chain(recipe));
  const rig::arguments sync{"run", "--node", node.node_argument(context::node_name),
                            "--until-synced"};
  const auto remove_store = [](const std::filesystem::path& file) { remove(file); };

  binary_comparison both{bench};
  both.measure(fmt::format("A sync of {} transactions that repeat as real ones do", settings.small),
               sync, 1.1, settings.repeats, remove_store);
  bench.add(stored_share_row("Their blocks", both.own_store()));
  both.measure("Settling them", rig::joined(sync, {"--until-settled"}), 0, 1);
  const double share = megabytes(rig::stored_bytes(both.own_store())) /
                       megabytes(rig::plain_tables{both.own_store()}.integer(block_bytes_sql));
  bench.add({"Their file, with the index and the ledger",
             fmt::format("{:.3f} times the blocks", share),
             fmt::format("at most {}, which doctor assumes", storage::disk_estimate::file_share),
             share <= storage::disk_estimate::file_share,
             {{"share", share}}});
  measure_compressed_reads(both, recipe.blocks, settings.repeats + 2);
}

const group compression_group{"compression", 15, measure_compression};

}  // namespace
}  // namespace dovetail::bench
