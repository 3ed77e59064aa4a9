#include "tools/simnode/server.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <list>

namespace dovetail::simnode {
namespace {

/// Small enough to stay in the processor's cache between the node's copy and the kernel's.
constexpr std::size_t piece_bytes = 256 * 1024;

struct peer_socket {
  descriptor socket;
  session_id id = 0;
  bytes unsent;
  std::size_t sent = 0;
  bool broken = false;

  bool has_unsent() const { return sent < unsent.size(); }
};

void flush(peer_socket& peer) {
  if (!peer.has_unsent()) return;
  const auto written = ::send(peer.socket.get(), peer.unsent.data() + peer.sent,
                              peer.unsent.size() - peer.sent, MSG_NOSIGNAL);
  if (written >= 0) {
    peer.sent += written;
  } else if (errno != EAGAIN && errno != EINTR) {
    peer.broken = true;
  }
}

void take_requests(node& core, peer_socket& peer, time_point now) {
  std::array<std::uint8_t, 65536> buffer;
  const auto received = ::recv(peer.socket.get(), buffer.data(), buffer.size(), 0);
  if (received > 0) {
    core.receive(peer.id, byte_view{buffer}.first(received), now);
  } else if (received == 0 || (errno != EAGAIN && errno != EINTR)) {
    peer.broken = true;
  }
}

/// Moves bytes between the node and every peer, and returns when to do so again.
time_point exchange_bytes(node& core, std::list<peer_socket>& peers) {
  const auto now = std::chrono::steady_clock::now();
  auto next = now + std::chrono::hours{1};
  std::erase_if(peers, [&](peer_socket& peer) {
    take_requests(core, peer, now);
    if (!peer.has_unsent()) {
      peer.unsent.clear();
      peer.sent = 0;
      core.read(peer.id, now, peer.unsent, piece_bytes);
    }
    if (peer.broken || (core.closed(peer.id) && !peer.has_unsent())) {
      core.disconnect(peer.id);
      return true;
    }
    if (!peer.has_unsent()) next = std::min(next, core.next_due(peer.id).value_or(next));
    return false;
  });
  return next;
}

void wait_for(std::vector<pollfd>& watched, time_point until) {
  const auto left = std::max(until - std::chrono::steady_clock::now(), duration::zero());
  const auto seconds = std::chrono::floor<std::chrono::seconds>(left);
  const timespec timeout{seconds.count(), std::chrono::nanoseconds{left - seconds}.count()};
  ::ppoll(watched.data(), watched.size(), &timeout, nullptr);
}

}  // namespace

server::server(network chain_network, std::shared_ptr<block_tree> tree, block_id tip,
               behaviour acts)
    : server{std::move(chain_network), std::move(tree), tip, std::move(acts), {}} {}

server::server(network chain_network, std::shared_ptr<block_tree> tree, block_id tip,
               behaviour acts, listen_on where)
    : node_{std::move(chain_network), std::move(tree), tip},
      where_{where},
      wakeups_{::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC), "eventfd"} {
  node_.acts = std::move(acts);
  start();
}

server::~server() { stop(); }

void server::start() {
  if (thread_.joinable()) return;
  auto listener = listen_on_loopback(where_.ipv6, where_.port);
  where_.port = local_port(listener);
  stopping_ = false;
  thread_ = std::thread{[this, listener = std::move(listener)] { serve(listener); }};
}

void server::stop() {
  if (!thread_.joinable()) return;
  stopping_ = true;
  wake();
  thread_.join();
}

void server::serve(const descriptor& listener) {
  std::list<peer_socket> peers;
  std::vector<pollfd> watched;
  for (bool knocked = true; !stopping_; knocked = watched.front().revents != 0) {
    std::unique_lock lock{mutex()};
    const int accepted =
        knocked ? ::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC) : -1;
    if (accepted >= 0) {
      peers.push_back({{accepted, "accept"}, node_.connect()});
      send_without_delay(peers.back().socket);
    }
    const auto next = exchange_bytes(node_, peers);
    lock.unlock();

    watched = {{listener.get(), POLLIN, 0}, {wakeups_.get(), POLLIN, 0}};
    for (auto& peer : peers) {
      // Even if it all leaves now, being writable is the cue to fetch more from the node.
      const auto events = static_cast<short>(peer.has_unsent() ? POLLIN | POLLOUT : POLLIN);
      flush(peer);
      watched.push_back({peer.socket.get(), events, 0});
    }
    wait_for(watched, next);
    if (eventfd_t count = 0; watched[1].revents != 0) ::eventfd_read(wakeups_.get(), &count);
  }
  const std::lock_guard lock{mutex()};
  for (const auto& peer : peers) node_.disconnect(peer.id);
}

std::string server::address() const {
  return fmt::format("{}:{}", where_.ipv6 ? "[::1]" : "127.0.0.1", where_.port);
}

std::string server::node_argument(std::string_view name) const {
  return fmt::format("{}:{}:{}", name, address(), node_.chain_network().name);
}

std::recursive_mutex& server::mutex() {
  static std::recursive_mutex shared;
  return shared;
}

void server::wake() { ::eventfd_write(wakeups_.get(), 1); }

}  // namespace dovetail::simnode
