#include "actors/net/byte_stream.hpp"

#include <boost/asio/ssl/stream.hpp>

namespace dovetail::net {

struct byte_stream::state {
  any_socket socket;
  std::unique_ptr<asio::ssl::stream<any_socket&>> tls;
};

byte_stream::byte_stream(any_socket socket, asio::ssl::context* tls)
    : state_{std::make_shared<state>(state{std::move(socket), nullptr})} {
  if (tls != nullptr) {
    state_->tls = std::make_unique<asio::ssl::stream<any_socket&>>(state_->socket, *tls);
  }
}

byte_stream::executor_type byte_stream::get_executor() const {
  return state_->socket.get_executor();
}

completion byte_stream::holding(completion done) const {
  return [held = state_, done = std::move(done)](error_code failed, std::size_t size) {
    done(failed, size);
  };
}

void byte_stream::handshake(completion done) {
  if (!state_->tls) return done({}, 0);
  state_->tls->async_handshake(
      asio::ssl::stream_base::server,
      [done = holding(std::move(done))](error_code failed) { done(failed, 0); });
}

void byte_stream::read_some(asio::mutable_buffer into, completion done) {
  if (state_->tls) return state_->tls->async_read_some(into, holding(std::move(done)));
  state_->socket.async_read_some(into, std::move(done));
}

void byte_stream::write_some(const std::vector<asio::const_buffer>& from, completion done) {
  if (state_->tls) return state_->tls->async_write_some(from, holding(std::move(done)));
  state_->socket.async_write_some(from, std::move(done));
}

void byte_stream::finish(completion done) {
  auto end_socket = [self = *this, done = std::move(done)](error_code ignored) mutable {
    self.state_->socket.shutdown(any_socket::shutdown_send, ignored);
    self.discard_input(std::move(done));
  };
  if (!state_->tls) return end_socket({});
  state_->tls->async_shutdown(std::move(end_socket));
}

void byte_stream::discard_input(completion done) {
  // Nothing reads it, so a thread's connections can share it.
  thread_local std::array<char, 16'384> bin;
  state_->socket.async_read_some(
      asio::mutable_buffer{bin.data(), bin.size()},
      completion{[self = *this, done = std::move(done)](error_code failed, std::size_t) mutable {
        if (failed) return done({}, 0);
        self.discard_input(std::move(done));
      }});
}

void byte_stream::close() {
  error_code ignored;
  state_->socket.close(ignored);
}

}  // namespace dovetail::net
