#pragma once

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <map>
#include <mutex>

#include "actors/net/byte_stream.hpp"
#include "actors/net/listener.hpp"

namespace dovetail::net {

class connection;

/// Where a site's events go. The lock lets a port know that none is passed on after its end.
struct site_owner {
  std::mutex mutex;
  event_sink sink;
};

/// A listening socket and its connections. Once constructed it is used on the network's thread
/// only, but for the const members.
class site : public std::enable_shared_from_this<site> {
public:
  /// Throws `listen_error`.
  site(asio::io_context& context, std::shared_ptr<budget> bytes, listener_options options);

  asio::io_context& context() const { return *context_; }
  const listener_options& options() const { return options_; }
  std::uint16_t port() const { return port_; }
  std::string address() const;
  listener_load load() const;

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

  /// Puts a connection last among those that may have to make way for a new one.
  std::uint64_t list_as_idle(client_id id);
  void unlist(std::uint64_t place) { idle_.erase(place); }

private:
  void listen_on(const tcp_address& address);
  void listen_on(const unix_address& address);
  void admit(any_socket socket);
  std::vector<std::shared_ptr<connection>> everyone() const;

  asio::io_context* context_;
  std::shared_ptr<budget> budget_;
  listener_options options_;
  std::optional<asio::ssl::context> tls_;
  asio::basic_socket_acceptor<asio::generic::stream_protocol> acceptor_;
  asio::steady_timer pause_;
  std::uint16_t port_ = 0;

  std::shared_ptr<site_owner> owner_;
  /// Accepted while there was no owner. Those behind it wait in the system's backlog.
  std::optional<any_socket> parked_;
  std::map<client_id, std::shared_ptr<connection>> connections_;
  std::atomic<std::size_t> connection_count_ = 0;
  std::map<std::uint64_t, client_id> idle_;
  std::uint64_t last_id_ = 0;
  std::uint64_t last_place_ = 0;
};

}  // namespace dovetail::net
