#include "actors/net/addresses.hpp"

#include <fmt/format.h>

#include "config/values.hpp"

namespace dovetail::net {
namespace {

namespace ip = boost::asio::ip;

/// A socket that listens on IPv6 sees IPv4 clients as ::ffff:a.b.c.d, which all share one /64.
ip::address unmapped(const ip::address& address) {
  if (address.is_v4() || !address.to_v6().is_v4_mapped()) return address;
  return ip::make_address_v4(ip::v4_mapped, address.to_v6());
}

/// One subscriber has a whole /64.
std::string key_of(const ip::address& address) {
  if (address.is_v4()) return address.to_string();
  auto prefix = address.to_v6().to_bytes();
  std::fill(prefix.begin() + 8, prefix.end(), 0);
  return ip::address_v6{prefix}.to_string() + "/64";
}

}  // namespace

std::string host_and_port(const std::string& host, std::uint16_t port) {
  return host.find(':') == host.npos ? fmt::format("{}:{}", host, port)
                                     : fmt::format("[{}]:{}", host, port);
}

bool is_among(std::span<const config::address_range> ranges, const ip::address& address) {
  const auto whole =
      (address.is_v4() ? ip::make_address_v6(ip::v4_mapped, address.to_v4()) : address.to_v6())
          .to_bytes();
  return std::ranges::any_of(ranges, [&](const config::address_range& range) {
    for (int bit = 0; bit < range.bits; ++bit) {
      if (((whole.at(bit / 8) ^ range.first.at(bit / 8)) & (0x80 >> (bit % 8))) != 0) return false;
    }
    return true;
  });
}

opened named_client(const ip::tcp::endpoint& remote, const config::client_settings& clients) {
  const ip::address address = unmapped(remote.address());
  return {host_and_port(address.to_string(), remote.port()),
          is_among(clients.unlimited, address) ? "" : key_of(address)};
}

opened direct_client(const ip::tcp::endpoint& remote, const config::client_settings& clients) {
  opened client = named_client(remote, clients);
  if (unmapped(remote.address()).is_loopback()) client.address_key.clear();
  return client;
}

std::optional<ip::address> forwarded_for(std::string_view list,
                                         const config::client_settings& clients) {
  std::optional<ip::address> named;
  for (auto hops = config::split_at_commas(list); !hops.empty(); hops.pop_back()) {
    // Some proxies add the port, as in "192.0.2.1:4711" or "[2001:db8::1]:4711".
    std::string_view hop = hops.back();
    if (hop.starts_with('[')) hop = hop.substr(1, hop.find(']') - 1);
    if (std::ranges::count(hop, ':') == 1) hop = hop.substr(0, hop.find(':'));
    boost::system::error_code failed;
    const ip::address address = ip::make_address(hop, failed);
    if (failed) break;
    named = address;
    if (!is_among(clients.proxies, address)) break;
  }
  return named;
}

address_shares::ruling address_shares::arrive(client_id id, const std::string& address_key) {
  if (limit_ == 0 || address_key.empty()) return ruling::admit;
  const auto found = shares_.try_emplace(address_key).first;
  share& held = found->second;
  const bool has_room = held.admitted < limit_;
  if (!has_room && held.refused >= refused_max) return ruling::drop;
  ++(has_room ? held.admitted : held.refused);
  members_.emplace(id, member{found, has_room});
  return has_room ? ruling::admit : ruling::refuse;
}

void address_shares::leave(client_id id) {
  const auto left = members_.extract(id);
  if (!left) return;
  share& held = left.mapped().of->second;
  --(left.mapped().is_admitted ? held.admitted : held.refused);
  if (held.admitted + held.refused == 0) shares_.erase(left.mapped().of);
}

}  // namespace dovetail::net
