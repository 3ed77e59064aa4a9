#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/core/role.hpp>
#include <functional>

namespace dovetail::net {

namespace asio = boost::asio;
namespace beast = boost::beast;
using error_code = boost::system::error_code;
using any_socket = asio::generic::stream_protocol::socket;

/// One type for every handler, so that each of Asio's and Beast's operations is compiled once.
using completion = std::function<void(error_code, std::size_t)>;

/// A TCP or Unix socket, plain or under TLS, as the one stream type that Beast is compiled for.
/// Copies refer to the same socket.
class byte_stream {
public:
  using executor_type = any_socket::executor_type;

  /// `tls` is null for a plain socket.
  byte_stream(any_socket socket, asio::ssl::context* tls);

  executor_type get_executor() const;

  /// On a plain socket it calls `done` before returning.
  void handshake(completion done);
  /// Sends the end of the stream, then discards input until the peer does the same. Closing with
  /// unread input would reset the connection, and the peer could lose what it was last sent.
  void finish(completion done);
  void close();

  template <class Buffers, class Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    asio::mutable_buffer first;
    for (const asio::mutable_buffer each : beast::buffers_range_ref(buffers)) {
      if (first.size() == 0) first = each;
    }
    read_some(first, as_completion(std::forward<Handler>(handler)));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    std::vector<asio::const_buffer> all;
    for (const asio::const_buffer each : beast::buffers_range_ref(buffers)) all.push_back(each);
    write_some(all, as_completion(std::forward<Handler>(handler)));
  }

  /// The libraries' handlers can only be moved, which `std::function` does not allow.
  template <class Handler>
  static completion as_completion(Handler&& handler) {
    return [held = std::make_shared<std::decay_t<Handler>>(std::forward<Handler>(handler))](
               error_code failed, std::size_t size) { (*held)(failed, size); };
  }

private:
  void read_some(asio::mutable_buffer into, completion done);
  void write_some(const std::vector<asio::const_buffer>& from, completion done);
  void discard_input(completion done);
  /// Keeps the socket alive until `done` is called.
  completion holding(completion done) const;

  struct state;
  std::shared_ptr<state> state_;
};

// Beast's WebSocket finds these two by name.

inline void beast_close_socket(byte_stream& stream) { stream.close(); }

template <class Handler>
void async_teardown(beast::role_type /*role*/, byte_stream& stream, Handler&& handler) {
  stream.finish(byte_stream::as_completion(std::forward<Handler>(handler)));
}

}  // namespace dovetail::net
