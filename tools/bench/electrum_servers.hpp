#pragma once

#include "tools/bench/electrum_client.hpp"
#include "tools/rig/real_node.hpp"

namespace dovetail::bench::wallets {

/// The one node that every server follows: Bitcoin Cash Node if the options name it, and otherwise
/// the simulated one.
class shared_node {
public:
  /// The real node works in `directory`, on a copy of a folder that is kept in the cache.
  shared_node(const options& settings, std::shared_ptr<simnode::block_tree> tree,
              const std::filesystem::path& directory);

  std::uint16_t port() const { return real_ ? real_->port() : simulated_->port(); }
  /// "NAME=value" for each thing that a server must know of the node.
  rig::arguments variables() const;
  /// Returns once the block is the node's tip.
  void submit(const bytes& block);
  /// A server may keep no transactions of its own, so a cold one has a cold node.
  void evict_blocks() const;
  /// Has the node read every block, so that no first sync finds it colder than another.
  void warm_blocks() const;
  /// 0 for the simulated node.
  double cpu_seconds() { return real_ ? real_->process().cpu_seconds() : 0; }

private:
  std::filesystem::path directory_;
  std::shared_ptr<simnode::block_tree> tree_;
  simnode::descriptor zmq_port_ = simnode::reserve_port();
  std::optional<rig::real_node> real_;
  std::optional<simnode::server> simulated_;
};

/// An Electrum server under measurement.
class contender {
public:
  /// Both keep their files in `directory`.
  static contender dovetail(const shared_node& node, const std::filesystem::path& directory);
  static contender rival(const options& settings, const shared_node& node,
                         const std::filesystem::path& directory);

  /// False for a server that is known only by its address. It cannot be stopped or started, and
  /// its CPU time and memory count as 0.
  bool is_ours_to_run() const { return !command_.empty(); }
  std::uint16_t port() const { return port_; }
  /// What it calls itself, once it has answered.
  const std::string& name() const { return name_; }

  void start();
  void stop();
  /// Asks until every reply is right. Returns when the last of them arrived.
  simnode::time_point await(std::vector<prepared_request> requests);
  /// Waits for its background work to end, which is when it uses next to no CPU for `span`.
  void await_quiet(std::chrono::milliseconds span) const;
  /// Stops it once the work that follows a first sync is done. Returns when that was.
  simnode::time_point settle_and_stop();
  void evict_files() const;

  double cpu_seconds() const { return process_ ? process_->cpu_seconds() : 0; }
  std::int64_t rss_bytes() const { return process_ ? process_->rss_bytes() : 0; }
  std::int64_t file_bytes() const;

private:
  explicit contender(std::filesystem::path directory);

  std::filesystem::path directory_;
  rig::arguments command_;
  /// Finishes the background work and exits, if the server has such a command.
  rig::arguments settling_command_;
  rig::launch_options launch_;
  std::uint16_t port_ = simnode::unused_port();
  std::string name_;
  std::unique_ptr<rig::child_process> process_;
};

}  // namespace dovetail::bench::wallets
