#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "tools/simnode/node.hpp"
#include "tools/simnode/socket.hpp"

namespace dovetail::simnode {

/// A node on a loopback socket, served by its own thread from construction on.
///
///     server fast{network_named("bch-regtest"), chain.tree(), tip};
///     fast.with([&](node& core) { core.set_tip(chain.extend(core.tip(), 1)); });
class server {
public:
  struct listen_on {
    bool ipv6 = false;
    /// 0 takes any free port.
    std::uint16_t port = 0;
  };

  server(network chain_network, std::shared_ptr<block_tree> tree, block_id tip,
         behaviour acts = {});
  server(network chain_network, std::shared_ptr<block_tree> tree, block_id tip, behaviour acts,
         listen_on where);
  ~server();

  /// Calls `action` with the node while no server runs, so it may also grow a shared tree.
  template <class Action>
  auto with(Action&& action) {
    const std::lock_guard lock{mutex()};
    wake();
    return action(node_);
  }

  /// Closes the port and every connection. The node keeps its state.
  void stop();
  /// Listens again on the same port.
  void start();

  std::uint16_t port() const { return where_.port; }
  /// "127.0.0.1:PORT" or "[::1]:PORT".
  std::string address() const;
  /// "NAME:HOST:PORT:NETWORK", as `--node` takes it.
  std::string node_argument(std::string_view name) const;

private:
  /// One for all servers, because they may share trees.
  static std::recursive_mutex& mutex();
  void wake();
  void serve(const descriptor& listener);

  node node_;
  listen_on where_;
  descriptor wakeups_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace dovetail::simnode
