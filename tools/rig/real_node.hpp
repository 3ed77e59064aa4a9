#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "messages/chain/hash.hpp"
#include "tools/rig/child_process.hpp"

namespace dovetail::rig {

/// A node's executable, the regtest network that it runs, and the flags that it always needs.
struct node_program {
  std::string path;
  std::string network;
  arguments flags;
};

/// A real node in regtest, which listens on loopback only and seeks no peers.
class real_node {
public:
  /// Lets local peers ask for the mempool and for headers during the node's initial sync, and
  /// relays to them at once.
  static constexpr const char* whitelisted = "-whitelist=127.0.0.1";

  /// Starts the node and waits until it answers.
  real_node(node_program program, std::filesystem::path directory, const arguments& flags);

  /// Shuts down cleanly. Without this, the node is killed at the end.
  void stop();
  /// Starts again, on the same ports, with `more` flags for this run only.
  void start(const arguments& more = {});
  /// Starts, but holds the node where it already accepts peers and has neither connected the
  /// blocks on its disk nor loaded its mempool. A real node passes through that state in its own
  /// time, which on a small chain is too short to be sure of meeting it.
  void start_and_hold(const arguments& more = {});
  void release() const;
  child_process& process() { return *process_; }

  /// Throws the node's error.
  nlohmann::json call(std::string_view method,
                      const nlohmann::json& parameters = nlohmann::json::array()) const;
  /// Its debug.log, of this run and all earlier ones.
  std::string log() const;

  /// Mines blocks that pay no wallet. No two calls mine the same block.
  void mine(int count);
  /// Mines blocks that pay the P2SH address of `script`.
  void mine_to(byte_view script, int count) const;
  void connect_to(const real_node& other) const;
  void disconnect_from(const real_node& other) const;

  int height() const;
  /// From genesis to the tip.
  std::vector<hash256> chain() const;
  std::set<hash256> mempool() const;

  std::uint16_t port() const { return simnode::local_port(port_); }
  std::uint16_t rpc_port() const { return simnode::local_port(rpc_port_); }
  /// Written anew at each start.
  std::filesystem::path cookie_file() const { return directory_ / "regtest" / ".cookie"; }
  std::string address() const;
  /// "NAME:HOST:PORT:NETWORK", as `--node` takes it.
  std::string node_argument(std::string_view name) const;

private:
  nlohmann::json post(const nlohmann::json& request) const;
  std::filesystem::path holding_pipe() const { return directory_ / "hold"; }

  node_program program_;
  std::filesystem::path directory_;
  simnode::descriptor port_ = simnode::reserve_port();
  simnode::descriptor rpc_port_ = simnode::reserve_port();
  simnode::descriptor onion_port_ = simnode::reserve_port();
  std::uint32_t mining_calls_ = 0;
  std::optional<child_process> process_;
};

/// The hash in an RPC's answer.
hash256 hash_in(const nlohmann::json& text);

}  // namespace dovetail::rig
