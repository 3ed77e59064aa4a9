#include "tools/rig/relay.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <list>
#include <system_error>
#include <vector>

namespace dovetail::rig {
namespace {

constexpr int relay_wakeup_ms = 50;

struct relayed_connection {
  simnode::descriptor client;
  simnode::descriptor target;
};

/// False once either end has closed.
bool pass_on(const simnode::descriptor& from, const simnode::descriptor& to) {
  std::array<char, 65536> piece;
  const auto size = ::recv(from.get(), piece.data(), piece.size(), MSG_DONTWAIT);
  if (size < 0) return errno == EAGAIN || errno == EINTR;
  return size > 0 && ::send(to.get(), piece.data(), size, MSG_NOSIGNAL) == size;
}

}  // namespace

relay::relay(std::uint16_t target_port) : target_port_{target_port}, thread_{[this] { serve(); }} {}

relay::~relay() {
  stopping_ = true;
  thread_.join();
}

void relay::serve() {
  std::list<relayed_connection> working;
  std::list<relayed_connection> dead;
  while (!stopping_) {
    std::vector<pollfd> watched{{listener_.get(), POLLIN, 0}};
    for (const auto& [client, target] : working) {
      watched.insert(watched.end(), {{client.get(), POLLIN, 0}, {target.get(), POLLIN, 0}});
    }
    ::poll(watched.data(), watched.size(), relay_wakeup_ms);

    if (const int accepted = ::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
        accepted >= 0) {
      simnode::descriptor client{accepted, "accept"};
      ++connections_;
      try {
        working.push_back({std::move(client), simnode::connect_to_loopback(target_port_)});
      } catch (const std::system_error&) {
        // The target is down, which the client learns by being closed.
      }
    }
    if (silent_) dead.splice(dead.end(), working);
    std::erase_if(working, [](const relayed_connection& each) {
      return !pass_on(each.client, each.target) || !pass_on(each.target, each.client);
    });
  }
}

}  // namespace dovetail::rig
