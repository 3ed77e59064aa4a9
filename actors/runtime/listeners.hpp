#pragma once

#include "actors/net/listener.hpp"
#include "actors/serve/allowances.hpp"
#include "actors/serve/read_pool.hpp"
#include "actors/shell/setting.hpp"
#include "messages/admin_protocol.hpp"

namespace dovetail {

/// The sockets that a run listens on and the threads behind them, which outlive its actors.
class listeners {
public:
  /// Listens, and offers the ports to `world`. The caller holds the database's write lock.
  /// Throws `std::runtime_error`, naming the setting to change.
  listeners(const config::settings& settings, std::shared_ptr<storage::reader_gate> gate,
            surroundings& world);

  /// Ends all but the admin socket, once the actors are gone.
  void stop_serving();
  std::optional<config::endpoint> http_address() const { return http_address_; }
  /// Each as "tcp://HOST:PORT" or the like.
  const std::vector<std::string>& electrum_addresses() const { return electrum_addresses_; }

private:
  void listen_for_http(const config::settings& settings, std::size_t connections);
  void listen_for_electrum(const config::settings& settings, std::size_t connections);

  net::network_thread network_{net::budget::process_bytes};
  serve::allowances allowances_;
  std::optional<serve::read_pool> pool_;
  std::optional<net::listener> http_;
  std::optional<config::endpoint> http_address_;
  std::deque<net::listener> electrum_;
  std::vector<std::string> electrum_addresses_;
  admin_protocol::socket_path admin_path_;
  /// Kept past its actor's end, so that `admin stop` is connected until the database is closed.
  std::shared_ptr<net::server_port> admin_port_;
  std::optional<net::listener> admin_;
};

}  // namespace dovetail
