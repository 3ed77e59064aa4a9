#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <optional>
#include <string_view>

namespace dovetail::net {

/// What the first bytes of a connection say, read as HAProxy's PROXY protocol, version 1 or 2.
struct proxy_header {
  /// Version 2 adds fields of any length, such as the names in a client's certificate.
  static constexpr std::size_t bytes_max = 4'096;

  bool is_valid = false;
  /// How many more bytes are sure to belong to it; 0 once it is whole. Reading no more than that
  /// leaves what follows in the socket, where TLS expects it.
  std::size_t bytes_wanted = 0;
  /// Empty if the balancer speaks for itself, as in a health check.
  std::optional<boost::asio::ip::tcp::endpoint> client;
};

proxy_header read_proxy_header(std::string_view received);

bool begins_proxy_header(std::string_view received);

}  // namespace dovetail::net
