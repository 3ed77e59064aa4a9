#pragma once

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/core/role.hpp>
#include <functional>

struct ssl_ctx_st;
struct ssl_st;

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

  explicit byte_stream(any_socket socket);

  executor_type get_executor() const;

  /// Shows the first few bytes that come, and leaves them to be read. None if the stream has ended.
  void peek(std::function<void(std::string_view)> see);
  /// Starts TLS. With no `settings` the stream stays plain, and `done` is called before returning.
  void handshake(ssl_ctx_st* settings, completion done);
  /// While true, small writes are only gathered. The first write after that sends them too.
  void expect_more(bool follows);
  /// How many the socket has taken.
  std::uint64_t bytes_sent() const;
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
  /// Returns as `SSL_read_ex` does.
  using tls_call = std::function<int(ssl_st*, std::size_t* bytes_moved)>;

  void read_some(asio::mutable_buffer into, completion done);
  void write_some(const std::vector<asio::const_buffer>& from, completion done);
  void discard_input(completion done);
  /// Sends all that is gathered. If that is nothing, it calls `done` before returning.
  void flush(completion done);
  /// `from` is not empty.
  void send_some(const std::vector<asio::const_buffer>& from, completion done);
  /// Repeats `call` whenever the socket is ready, until it succeeds or fails.
  void run_tls(tls_call call, completion done);
  void complete_soon(completion done, error_code failed, std::size_t size = 0) const;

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
