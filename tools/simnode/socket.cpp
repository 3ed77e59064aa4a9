#include "tools/simnode/socket.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <system_error>

namespace dovetail::simnode {
namespace {

union socket_address {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error{errno, std::generic_category(), call};
  return result;
}

socket_address loopback(bool ipv6, std::uint16_t port) {
  if (ipv6) return {.v6 = {AF_INET6, htons(port), 0, in6addr_loopback, 0}};
  return {.v4 = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}};
}

void switch_on(const descriptor& socket, int level, int option) {
  const int on = 1;
  checked(::setsockopt(socket.get(), level, option, &on, sizeof on), "setsockopt");
}

descriptor bound_to(const socket_address& address) {
  descriptor socket{::socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                    "socket"};
  switch_on(socket, SOL_SOCKET, SO_REUSEADDR);
  checked(::bind(socket.get(), &address.any, sizeof address), "bind");
  return socket;
}

}  // namespace

descriptor::descriptor(int result, const char* call) : number_{checked(result, call)} {}

descriptor::~descriptor() {
  if (number_ >= 0) ::close(number_);
}

descriptor reserve_port() { return bound_to(loopback(false, 0)); }

descriptor listen_on_loopback(bool ipv6, std::uint16_t port) {
  auto socket = bound_to(loopback(ipv6, port));
  checked(::listen(socket.get(), SOMAXCONN), "listen");
  return socket;
}

descriptor connect_to_loopback(std::uint16_t port) {
  const auto address = loopback(false, port);
  descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
  checked(::connect(socket.get(), &address.any, sizeof address), "connect");
  send_without_delay(socket);
  return socket;
}

std::uint16_t local_port(const descriptor& socket) {
  socket_address address{};
  socklen_t size = sizeof address;
  checked(::getsockname(socket.get(), &address.any, &size), "getsockname");
  return ntohs(address.any.sa_family == AF_INET6 ? address.v6.sin6_port : address.v4.sin_port);
}

void send_without_delay(const descriptor& socket) { switch_on(socket, IPPROTO_TCP, TCP_NODELAY); }

std::uint16_t unused_port() { return local_port(listen_on_loopback(false, 0)); }

}  // namespace dovetail::simnode
