#pragma once

#include <doctest/doctest.h>

#include <csignal>

#include "tests/support/scratch_directory.hpp"
#include "tools/rig/litecoind.hpp"
#include "tools/rig/plain_tables.hpp"
#include "tools/rig/product.hpp"
#include "tools/simnode/miner.hpp"
#include "tools/simnode/server.hpp"

namespace dovetail::test {

/// An empty directory with a place for a database, and at most one `dovetail run` on it.
struct scene {
  scratch_directory directory;
  std::filesystem::path database = directory / "dovetail.db";
  rig::plain_tables tables{database};
  std::optional<rig::child_process> indexer;
  /// The longest pause between two looks at an awaited condition.
  std::chrono::milliseconds poll_interval{100};

  void start(const rig::arguments& nodes, const rig::arguments& more = {},
             const rig::launch_options& options = {});
  /// Ctrl-C, which must end the run with status 0.
  rig::outcome interrupt();
  /// A run with `--until-synced` that gives up after two seconds without progress.
  rig::outcome try_to_sync(const rig::arguments& nodes) const;

  /// Fails the test, with the indexer's log, if `condition` stays false or the indexer ends.
  void await(std::string_view what, const std::function<bool()>& condition);
  /// Waits until the saved chain of `node` is exactly this.
  void await_chain(std::string_view node, const std::vector<hash256>& expected);
  /// Waits until chain and mempool equal the answers of `real`.
  void await_view(std::string_view node, const rig::real_node& real);
  /// Waits for a line of the log that has all of `words`.
  void await_log(const std::vector<std::string>& words);

  /// What `dovetail block --raw` prints, without the line's end.
  std::string raw_block(const hash256& hash) const;
  /// Every node's entry in `dovetail admin status`.
  nlohmann::json node_status() const;
  void check_verifies() const;
};

/// Serves a "bch-regtest" chain.
simnode::server serve(const simnode::miner& chain, simnode::block_id tip,
                      simnode::behaviour acts = {});
/// From genesis to `tip`.
std::vector<hash256> hashes_to(const simnode::block_tree& tree, simnode::block_id tip);

/// How many lines of `text` have all of `words`.
int lines_with(const std::string& text, const std::vector<std::string>& words);
/// Start a test that needs the real node with `if (!have_litecoind()) return;`.
bool have_litecoind();
/// litecoind, and also Bitcoin Cash Node and Bitcoin Core if DOVETAIL_BCHN and DOVETAIL_CORE are
/// the paths of their `bitcoind`.
std::vector<rig::node_program> node_programs();

}  // namespace dovetail::test
