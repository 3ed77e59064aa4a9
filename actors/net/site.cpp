#include "actors/net/site.hpp"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>

#include "actors/net/connection.hpp"

namespace dovetail::net {
namespace {

using tcp = asio::ip::tcp;
using any_endpoint = asio::generic::stream_protocol::endpoint;

tcp::endpoint as_tcp(const any_endpoint& any) {
  tcp::endpoint endpoint;
  std::memcpy(endpoint.data(), any.data(), std::min(any.size(), endpoint.capacity()));
  return endpoint;
}

}  // namespace

std::shared_ptr<budget> site_commons::budget_for(const std::string& address_key) {
  if (address_key.empty()) return std::make_shared<budget>(budget::client_bytes, bytes);
  if (bytes_by_address.size() >= crowded_at) {
    std::erase_if(bytes_by_address, [](const auto& each) { return each.second.expired(); });
    crowded_at = 2 * bytes_by_address.size() + 1;
  }
  std::weak_ptr<budget>& known = bytes_by_address[address_key];
  auto whole = known.lock();
  if (!whole) known = whole = std::make_shared<budget>(budget::client_bytes, bytes);
  return std::make_shared<budget>(budget::client_bytes, std::move(whole));
}

site::site(asio::io_context& context, std::shared_ptr<site_commons> shared,
           listener_options options)
    : context_{&context},
      shared_{std::move(shared)},
      options_{std::move(options)},
      acceptor_{context},
      pause_{context} {
  if (options_.tls) certificate_.emplace(*options_.tls);
  try {
    std::visit([this](const auto& address) { listen_on(address); }, options_.address);
  } catch (const boost::system::system_error& failure) {
    throw listen_error{failure.code().message()};
  }
}

void site::listen_on(const tcp_address& address) {
  const auto found = tcp::resolver{*context_}.resolve(address.host, std::to_string(address.port));
  acceptor_ = decltype(acceptor_){*context_, any_endpoint{found.begin()->endpoint()}};
  port_ = as_tcp(acceptor_.local_endpoint()).port();
}

void site::listen_on(const unix_address& address) {
  const any_endpoint endpoint{asio::local::stream_protocol::endpoint{address.path}};
  // Any file other than a socket stays, and makes `bind` fail.
  if (std::filesystem::is_socket(address.path)) std::filesystem::remove(address.path);
  acceptor_.open(endpoint.protocol());
  // Set before binding, so that there is no moment in which others could connect.
  ::fchmod(acceptor_.native_handle(), S_IRUSR | S_IWUSR);
  acceptor_.bind(endpoint);
  acceptor_.listen();
}

std::string site::address() const {
  if (const auto* local = std::get_if<unix_address>(&options_.address)) return local->path;
  return host_and_port(std::get<tcp_address>(options_.address).host, port_);
}

listener_load site::load() const {
  return {connection_count_, options_.limits.connections, shared_->bytes->bytes,
          shared_->refused.counts(), certificate_ ? certificate_->expiry() : 0};
}

void site::accept_next() {
  acceptor_.async_accept([this, self = shared_from_this()](error_code failed, any_socket socket) {
    if (!acceptor_.is_open()) return;
    if (failed) {
      // The process is most likely out of descriptors, which takes a while to pass.
      pause_.expires_after(std::chrono::milliseconds{100});
      pause_.async_wait([self](error_code) { self->accept_next(); });
    } else if (owner_) {
      accept_next();
      admit(std::move(socket));
    } else {
      parked_ = std::move(socket);
    }
  });
}

void site::admit(any_socket socket) {
  const std::size_t limit = options_.limits.connections;
  if (connections_.size() >= descriptors_for(limit)) return;
  tcp::endpoint remote;
  opened client;
  if (port_ != 0) {
    error_code ignored;
    socket.set_option(tcp::no_delay{true}, ignored);
    remote = as_tcp(socket.remote_endpoint(ignored));
    client = direct_client(remote, options_.clients);
  }
  client_link link{
      shared_from_this(), shared_->next_id.take(), remote, client, byte_stream{std::move(socket)},
      budget_for(client)};
  const auto added = options_.framing == framing::lines ? make_line_connection(std::move(link))
                                                        : make_http_connection(std::move(link));
  add(added);
  // An address that has its share must not make others give way.
  if (!options_.proxy_protocol && !added->count_against_address()) return;
  if (connections_.size() <= limit) return added->start();
  const auto why = fmt::format("the server has its limit of {} connections", limit);
  note(shut_out::server_connections,
       fmt::format("{} has its limit of {} connections", address(), limit));
  if (idle_.empty()) return added->turn_away(why);
  find(idle_.begin()->second)->make_way(why);
  added->start();
}

bool site::admit_address(connection& arrived, const std::string& address_key) {
  shares_.leave(arrived.id());
  const auto ruling = shares_.arrive(arrived.id(), address_key);
  if (ruling == address_shares::ruling::admit) return true;
  const std::size_t limit = options_.limits.connections_per_address;
  note(shut_out::address_connections, fmt::format("{} has its limit of {} connections to {}; {}",
                                                  address_key, limit, address(), address_cure));
  if (ruling == address_shares::ruling::drop) {
    arrived.abort();
  } else {
    arrived.turn_away(fmt::format("your address has its limit of {} connections", limit));
  }
  return false;
}

void site::note_failed_handshake(const std::string& peer) const {
  const std::vector<std::string> faults = certificate_->faults();
  const std::string what =
      fmt::format("{} did not finish its TLS handshake with {}", peer, address());
  if (faults.empty())
    return note(shut_out::tls_handshake, what + "; it may not trust the certificate");
  note(shut_out::certificate, fmt::format("{}: {}", what, fmt::join(faults, "; ")));
}

void site::attach(std::shared_ptr<site_owner> owner) {
  owner_ = std::move(owner);
  // This logs what is wrong with the certificate before any client has to find out.
  tls_settings();
  if (!parked_) return;
  accept_next();
  admit(*std::exchange(parked_, std::nullopt));
}

void site::detach() {
  owner_.reset();
  for (const auto& each : everyone()) {
    each->refuse(refusal::busy, "the server is restarting or stopping: try again");
  }
}

void site::stop() {
  if (const auto* local = std::get_if<unix_address>(&options_.address)) {
    ::unlink(local->path.c_str());
  }
  error_code ignored;
  acceptor_.close(ignored);
  pause_.cancel();
  parked_.reset();
  for (const auto& each : everyone()) each->abort();
}

std::vector<std::shared_ptr<connection>> site::everyone() const {
  std::vector<std::shared_ptr<connection>> all;
  all.reserve(connections_.size());
  for (const auto& [id, each] : connections_) all.push_back(each);
  return all;
}

std::shared_ptr<connection> site::find(client_id id) const {
  const auto found = connections_.find(id);
  return found == connections_.end() ? nullptr : found->second;
}

void site::add(const std::shared_ptr<connection>& added) {
  connections_[added->id()] = added;
  connection_count_ = connections_.size();
}

void site::remove(client_id id) {
  connections_.erase(id);
  shares_.leave(id);
  connection_count_ = connections_.size();
}

void site::tell_owner(event news) {
  if (!owner_) return;
  const std::scoped_lock lock{owner_->mutex};
  if (owner_->sink) owner_->sink(std::make_shared<const event>(std::move(news)));
}

std::uint64_t site::list_as_idle(client_id id) {
  idle_[++last_place_] = id;
  return last_place_;
}

}  // namespace dovetail::net
