#pragma once

#include <cstdint>
#include <utility>

/// Loopback TCP. Everything here throws `std::system_error`.
namespace dovetail::simnode {

/// An open file descriptor, closed with this object.
class descriptor {
public:
  descriptor() = default;
  /// Takes the result of the system call named `call`, and throws if that failed.
  descriptor(int result, const char* call);
  descriptor(descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor();

  int get() const { return number_; }

private:
  int number_ = -1;
};

/// A listening socket that does not block. Port 0 takes any free one.
descriptor listen_on_loopback(bool ipv6, std::uint16_t port);
/// A blocking connection to 127.0.0.1.
descriptor connect_to_loopback(std::uint16_t port);
std::uint16_t local_port(const descriptor& socket);
void send_without_delay(const descriptor& socket);
/// Holds a port that the system then gives to nobody else, and on which a server that sets
/// SO_REUSEADDR can still listen. Until one does, connections are refused.
descriptor reserve_port();
/// A port on which nothing listened a moment ago.
std::uint16_t unused_port();

}  // namespace dovetail::simnode
