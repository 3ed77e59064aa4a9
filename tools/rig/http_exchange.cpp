#include "tools/rig/http_exchange.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <array>

#include "tools/rig/wait.hpp"
#include "tools/simnode/socket.hpp"

namespace dovetail::rig {

http_reply http_exchange(std::uint16_t port, std::string_view request) {
  const auto socket = simnode::connect_to_loopback(port);
  const timeval timeout{patience.count(), 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  ::send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL);

  std::string reply;
  std::array<char, 65536> piece;
  while (true) {
    const auto size = ::recv(socket.get(), piece.data(), piece.size(), 0);
    if (size <= 0) break;
    reply.append(piece.data(), size);
  }
  constexpr std::string_view end_of_head = "\r\n\r\n";
  const auto head_size = reply.find(end_of_head);
  if (head_size == std::string::npos) {
    throw std::runtime_error{fmt::format("port {} gave no HTTP reply", port)};
  }
  return {std::stoi(reply.substr(reply.find(' '), 4)),
          reply.substr(head_size + end_of_head.size())};
}

}  // namespace dovetail::rig
