#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <map>
#include <span>

#include "actors/net/port.hpp"
#include "config/settings.hpp"

namespace dovetail::net {

std::string host_and_port(const std::string& host, std::uint16_t port);

bool is_among(std::span<const config::address_range> ranges,
              const boost::asio::ip::address& address);

/// Who the other end of a socket is.
opened direct_client(const boost::asio::ip::tcp::endpoint& remote,
                     const config::client_settings& clients = {});
/// Who a client that a proxy has named is.
opened named_client(const boost::asio::ip::tcp::endpoint& remote,
                    const config::client_settings& clients);
/// The client that an `X-Forwarded-For` list names: the last address that is not a proxy's. Those
/// before it are the client's own word.
std::optional<boost::asio::ip::address> forwarded_for(std::string_view list,
                                                      const config::client_settings& clients);

/// Holds each address to its share of a listener's connections.
class address_shares {
public:
  enum class ruling {
    admit,
    refuse,
    /// Close it without a word: being refused takes a descriptor too, and the address has enough
    /// connections in that state.
    drop,
  };

  /// 0 for no limit.
  explicit address_shares(std::size_t connections_each) : limit_{connections_each} {}

  /// Unless it is dropped, the client counts until `leave`.
  ruling arrive(client_id id, const std::string& address_key);
  void leave(client_id id);

private:
  static constexpr std::size_t refused_max = 8;

  struct share {
    std::size_t admitted = 0;
    std::size_t refused = 0;
  };
  using share_map = std::map<std::string, share>;
  struct member {
    share_map::iterator of;
    bool is_admitted = false;
  };

  std::size_t limit_;
  share_map shares_;
  std::map<client_id, member> members_;
};

}  // namespace dovetail::net
