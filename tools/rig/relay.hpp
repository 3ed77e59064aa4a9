#pragma once

#include <atomic>
#include <thread>

#include "tools/simnode/socket.hpp"

namespace dovetail::rig {

/// Passes TCP connections from one loopback port to another, and can fail as a network does.
class relay {
public:
  explicit relay(std::uint16_t target_port);
  ~relay();

  /// Connections stay open but carry nothing, old and new alike.
  void fall_silent() { silent_ = true; }
  /// New connections work again. Those that met the silence never do.
  void recover() { silent_ = false; }

  std::uint16_t port() const { return simnode::local_port(listener_); }
  /// How many it has accepted.
  int connections() const { return connections_; }

private:
  void serve();

  std::uint16_t target_port_;
  simnode::descriptor listener_ = simnode::listen_on_loopback(false, 0);
  std::atomic<bool> silent_ = false;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> connections_ = 0;
  std::thread thread_;
};

}  // namespace dovetail::rig
