#pragma once

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <map>
#include <mutex>

#include "actors/net/addresses.hpp"
#include "actors/net/byte_stream.hpp"
#include "actors/net/certificate.hpp"

namespace dovetail::net {

class connection;

/// Where a site's events go. The lock lets a port know that none is passed on after its end.
struct site_owner {
  std::mutex mutex;
  event_sink sink;
};

/// What all the sites of a thread share.
struct site_commons {
  explicit site_commons(std::size_t bytes_max) : bytes{std::make_shared<budget>(bytes_max)} {}

  /// For a new connection of that address.
  std::shared_ptr<budget> budget_for(const std::string& address_key);

  const std::shared_ptr<budget> bytes;
  std::map<std::string, std::weak_ptr<budget>> bytes_by_address;
  /// When the map has grown to this size, the addresses that hold nothing are forgotten.
  std::size_t crowded_at = 0;
  client_id next_id = client_id::first();
  shut_outs refused;
};

/// A listening socket and its connections. Once constructed it is used on the network's thread
/// only, but for the const members.
class site : public std::enable_shared_from_this<site> {
public:
  /// Throws `listen_error`.
  site(asio::io_context& context, std::shared_ptr<site_commons> shared, listener_options options);

  asio::io_context& context() const { return *context_; }
  const listener_options& options() const { return options_; }
  std::uint16_t port() const { return port_; }
  std::string address() const;
  listener_load load() const;
  void note(shut_out cause, const std::string& what) const { shared_->refused.note(cause, what); }

  void accept_next();
  void attach(std::shared_ptr<site_owner> owner);
  void detach();
  void stop();

  /// Null if it is gone.
  std::shared_ptr<connection> find(client_id id) const;
  /// Takes the place of any connection with its id.
  void add(const std::shared_ptr<connection>& added);
  void remove(client_id id);
  void tell_owner(event news);

  /// Null without TLS.
  ssl_ctx_st* tls_settings() { return certificate_ ? certificate_->current() : nullptr; }
  /// For a client that ended its TLS handshake, which is how it rejects a certificate.
  void note_failed_handshake(const std::string& peer) const;
  /// Counts a client against its address, in place of any that it had. If that address has no room,
  /// the client is dealt with.
  [[nodiscard]] bool admit_address(connection& arrived, const std::string& address_key);
  std::shared_ptr<budget> budget_for(const opened& client) {
    return shared_->budget_for(client.address_key);
  }

  /// Puts a connection last among those that may have to make way for a new one.
  std::uint64_t list_as_idle(client_id id);
  void unlist(std::uint64_t place) { idle_.erase(place); }

private:
  void listen_on(const tcp_address& address);
  void listen_on(const unix_address& address);
  void admit(any_socket socket);
  std::vector<std::shared_ptr<connection>> everyone() const;

  asio::io_context* context_;
  std::shared_ptr<site_commons> shared_;
  listener_options options_;
  std::optional<certificate> certificate_;
  asio::basic_socket_acceptor<asio::generic::stream_protocol> acceptor_;
  asio::steady_timer pause_;
  std::uint16_t port_ = 0;

  std::shared_ptr<site_owner> owner_;
  /// Accepted while there was no owner. Those behind it wait in the system's backlog.
  std::optional<any_socket> parked_;
  std::map<client_id, std::shared_ptr<connection>> connections_;
  std::atomic<std::size_t> connection_count_ = 0;
  std::map<std::uint64_t, client_id> idle_;
  address_shares shares_{options_.limits.connections_per_address};
  std::uint64_t last_place_ = 0;
};

}  // namespace dovetail::net
