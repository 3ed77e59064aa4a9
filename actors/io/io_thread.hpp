#pragma once

#include <filesystem>

#include "actors/shell/ports.hpp"

namespace dovetail {

/// The Unix socket of the admin CLI. Only its owner can open it.
class admin_socket {
public:
  using request_function = std::function<void(msg::admin_request)>;
  static constexpr std::size_t clients_max = 64;

  virtual ~admin_socket() = default;
  /// From any thread.
  virtual void reply(client_id client, const nlohmann::json& answer) = 0;
};

/// One thread that moves bytes for every socket, and does nothing else. It must outlive what it
/// makes, and be stopped before whatever they post to is gone.
class io_thread {
public:
  io_thread();
  ~io_thread();

  std::unique_ptr<socket_port> make_socket(socket_port::events post);
  /// Listens beside `database`, whose write lock the caller holds. Throws `std::system_error`.
  std::unique_ptr<admin_socket> listen_for_admin(const std::filesystem::path& database,
                                                 admin_socket::request_function on_request);
  void stop();

private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace dovetail
