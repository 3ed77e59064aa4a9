#pragma once

#include <cstdint>
#include <string>

namespace dovetail::rig {

struct http_reply {
  int status = 0;
  std::string body;
};

/// Sends an HTTP/1.0 request to a loopback port and reads until the server closes. Throws if no
/// reply comes.
http_reply http_exchange(std::uint16_t port, std::string_view request);

}  // namespace dovetail::rig
