#pragma once

#include <filesystem>
#include <functional>

#include "tools/bench/report.hpp"
#include "tools/rig/product.hpp"
#include "tools/simnode/economy.hpp"
#include "tools/simnode/server.hpp"

namespace dovetail::bench {

struct options {
  /// Keeps generated chains and synced databases between runs.
  std::filesystem::path cache = "build/bench";
  /// A Litecoin regtest chain for `litecoind -loadblock`.
  std::filesystem::path litecoin_chain;
  /// How often a timed sync is repeated; the median counts.
  int repeats = 3;
  bool baseline = true;
  /// The sizes, in transactions, of the two chains of mainnet's shape.
  std::int64_t small = 1'000'000;
  std::int64_t large = 10'000'000;
  /// That of the chain whose store is larger than memory.
  std::int64_t vast = 60'000'000;
  /// Bitcoin Cash Node's bitcoind, for Electrum servers to follow instead of the simulated node.
  std::filesystem::path bchn;
  /// Another Electrum server: a shell command that runs it, its loopback address, or both.
  std::string rival_command;
  std::string rival_address;
  /// Another `dovetail` binary, which the group `compression` measures beside this one.
  std::filesystem::path other_binary;
  /// A folder of real blocks, one to a `.block` file.
  std::filesystem::path real_blocks = "../shared/chain-data/blocks";
};

/// A generated "bch-regtest" chain. Its tip is its tree's newest block.
struct chain_recipe {
  /// Names the file in the cache, together with the numbers.
  std::string name;
  int blocks = 0;
  simnode::fill each;
  simnode::features features;
  /// How many of the blocks, from the first, hold only a coinbase.
  int empty_blocks = 0;
  /// More transactions for the block at a height, which is asked for each in turn.
  std::function<std::vector<simnode::raw_transaction>(block_height)> extras;

  /// Blocks of 2,500 transactions, about 1 MB, with CashTokens, OP_RETURN, P2SH32 and CTOR.
  /// `simnode::address_script(0)` is its busiest address.
  static chain_recipe mainnet_shape(std::int64_t transactions);
  /// Blocks of one coinbase, like those of mainnet's first year.
  static chain_recipe near_empty(int blocks) { return {"near-empty", blocks}; }
};

/// A row, but for its name.
struct finding {
  std::string measured;
  std::string target;
  bool met = true;
  nlohmann::json figures;
};

/// What a group of rows works with.
class context {
public:
  /// The one node of every `synced_database`.
  static constexpr const char* node_name = "bench";

  context(options chosen, report& results);
  ~context();

  const options& settings() const { return options_; }
  /// Adds a row to the running group, and shows it at once.
  void add(row line);
  void add_rate(rate_sample sample) { report_.rates.push_back(std::move(sample)); }
  /// Runs `measure`. If it throws, that becomes a missed row and the benchmark goes on.
  void attempt(const std::string& name, const std::function<void()>& measure);
  /// The same for a scenario that yields one row.
  void measure(const std::string& name, finding (*scenario)(context&));

  /// Generated on first use, and mapped from the cache.
  std::shared_ptr<simnode::block_tree> chain(const chain_recipe& recipe);
  /// A store of that chain, made by `dovetail run` with `flags` on first use and kept in the
  /// cache. Only read it.
  std::filesystem::path synced_database(const chain_recipe& recipe,
                                        const rig::arguments& flags = {});
  /// Makes `database`, a complete store of that chain, the one that `synced_database` returns.
  void keep_database(const chain_recipe& recipe, const std::filesystem::path& database);

  /// A path for a new database, in an empty directory that the next call empties again.
  std::filesystem::path fresh_database();

private:
  std::filesystem::path cached(const chain_recipe& recipe, std::string_view extension) const;

  options options_;
  report& report_;
  std::filesystem::path scratch_;
};

/// A file adds rows to the benchmark by defining one of these:
///
///     const group queries{"queries", 40, measure_queries};
struct group {
  enum class running { by_default, by_name };

  /// Groups run in order of `position`.
  group(std::string name, int position, void (*measure)(context&),
        running when = running::by_default);

  static std::vector<const group*>& all();

  std::string name;
  int position;
  void (*measure)(context&);
  running when;
};

/// Serves a "bch-regtest" tree up to its newest block.
simnode::server serve(const std::shared_ptr<simnode::block_tree>& tree,
                      simnode::behaviour acts = {});

class stopwatch {
public:
  double seconds() const { return seconds_until(std::chrono::steady_clock::now()); }
  double seconds_until(simnode::time_point then) const {
    return std::chrono::duration<double>{then - start_}.count();
  }

private:
  simnode::time_point start_ = std::chrono::steady_clock::now();
};

/// The value that `share` of `values` do not exceed: 0.5 gives the median.
double quantile(std::vector<double> values, double share);
inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }
inline double megabytes(std::int64_t size) { return static_cast<double>(size) / 1e6; }

}  // namespace dovetail::bench
