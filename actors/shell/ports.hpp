#pragma once

// How the edge actors reach the world. A run supplies real ones, the simulation its own.

#include <functional>

#include "messages/actors.hpp"

namespace dovetail {

/// Sends a message to the actor that owns a port. Callable from any thread.
using post_function = std::function<void(message)>;

/// One TCP connection at a time, reported as `socket_opened`, `socket_data` and `socket_closed`.
class socket_port {
public:
  virtual ~socket_port() = default;
  /// Closes any earlier connection.
  virtual void dial(serial session, const std::string& host, std::uint16_t port) = 0;
  virtual void write(bytes data) = 0;
  /// Allows one more `socket_data`, which is how a connection holds its node back.
  virtual void read_more() = 0;
  virtual void close() = 0;
};

/// A thread for one job at a time, each followed by `job_finished`. Destruction waits for the job.
class worker_port {
public:
  virtual ~worker_port() = default;
  virtual void run(std::function<void()> job) = 0;
};

/// Where the supervisor's actors live.
class actor_host {
public:
  virtual ~actor_host() = default;
  /// Makes `who` reachable, in place of any dead actor of that name. It waits for `start`.
  virtual void spawn(actor_id who) = 0;
  virtual void retire(actor_id who) = 0;
  virtual void finish(const msg::stop& verdict) = 0;
};

}  // namespace dovetail
