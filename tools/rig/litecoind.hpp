#pragma once

#include <nlohmann/json.hpp>
#include <set>

#include "messages/chain/hash.hpp"
#include "tools/rig/child_process.hpp"

namespace dovetail::rig {

/// A real Litecoin node in regtest, which listens on loopback only and seeks no peers.
class litecoind {
public:
  /// Mining stops at height 431 unless MWEB is either used or switched off with this flag.
  static constexpr const char* without_mweb = "-vbparams=mweb:-2:0";
  /// Lets local peers ask for the mempool and for headers during the node's initial sync, and
  /// relays to them at once.
  static constexpr const char* whitelisted = "-whitelist=127.0.0.1";

  /// Starts the node and waits until it answers.
  explicit litecoind(std::filesystem::path directory,
                     arguments flags = {without_mweb, whitelisted});

  /// Shuts down cleanly. Without this, the node is killed at the end.
  void stop();
  /// Starts again, on the same ports.
  void start();
  child_process& process() { return *process_; }

  /// Throws the node's error.
  nlohmann::json call(std::string_view method,
                      const nlohmann::json& parameters = nlohmann::json::array()) const;

  /// Mines blocks that pay the wallet, which is created on first use.
  void mine_to_wallet(int count);
  /// Mines blocks that pay nobody. Much faster, and no two calls mine the same block.
  void mine(int count);
  void connect_to(const litecoind& other) const;
  void disconnect_from(const litecoind& other) const;

  int height() const;
  /// From genesis to the tip.
  std::vector<hash256> chain() const;
  std::set<hash256> mempool() const;

  std::uint16_t port() const { return port_; }
  std::uint16_t rpc_port() const { return rpc_port_; }
  std::string address() const;
  /// "NAME:HOST:PORT:NETWORK", as `--node` takes it.
  std::string node_argument(std::string_view name) const;

private:
  nlohmann::json post(const nlohmann::json& request) const;

  std::filesystem::path directory_;
  arguments flags_;
  std::uint16_t port_ = 0;
  std::uint16_t rpc_port_ = 0;
  std::uint16_t onion_port_ = 0;
  std::uint32_t mining_calls_ = 0;
  std::optional<child_process> process_;
};

}  // namespace dovetail::rig
