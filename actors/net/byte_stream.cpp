#include "actors/net/byte_stream.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <boost/asio/post.hpp>

namespace dovetail::net {
namespace {

/// One TLS record.
constexpr std::size_t gathered_bytes_max = 16'384;

}  // namespace

// OpenSSL works on the socket itself. Asio's TLS stream would keep 68 kB of buffers for each idle
// client, whereas OpenSSL frees its own between records.
struct byte_stream::state {
  any_socket socket;
  std::unique_ptr<SSL, void (*)(SSL*)> tls{nullptr, SSL_free};
  /// Reported as written, and not yet given to the socket.
  std::string gathered;
  bool more_follows = false;
  std::uint64_t bytes_sent = 0;
};

byte_stream::byte_stream(any_socket socket)
    : state_{std::make_shared<state>(state{std::move(socket)})} {}

byte_stream::executor_type byte_stream::get_executor() const {
  return state_->socket.get_executor();
}

void byte_stream::expect_more(bool follows) { state_->more_follows = follows; }

std::uint64_t byte_stream::bytes_sent() const { return state_->bytes_sent; }

void byte_stream::complete_soon(completion done, error_code failed, std::size_t size) const {
  asio::post(get_executor(), [done = std::move(done), failed, size] { done(failed, size); });
}

void byte_stream::run_tls(tls_call call, completion done) {
  // OpenSSL still has the descriptor's number, which may by now be another client's.
  if (!state_->socket.is_open()) return complete_soon(std::move(done), asio::error::bad_descriptor);
  std::size_t size = 0;
  ERR_clear_error();
  const int outcome = SSL_get_error(state_->tls.get(), call(state_->tls.get(), &size));
  if (outcome == SSL_ERROR_NONE) return complete_soon(std::move(done), {}, size);
  if (outcome != SSL_ERROR_WANT_READ && outcome != SSL_ERROR_WANT_WRITE) {
    return complete_soon(std::move(done), outcome == SSL_ERROR_ZERO_RETURN
                                              ? error_code{asio::error::eof}
                                              : error_code{asio::error::connection_aborted});
  }
  state_->socket.async_wait(
      outcome == SSL_ERROR_WANT_READ ? any_socket::wait_read : any_socket::wait_write,
      [self = *this, call = std::move(call), done = std::move(done)](error_code failed) mutable {
        if (failed) return done(failed, 0);
        self.run_tls(std::move(call), std::move(done));
      });
}

void byte_stream::peek(std::function<void(std::string_view)> see) {
  const auto first = std::make_shared<std::array<char, 12>>();
  state_->socket.async_receive(
      asio::mutable_buffer{first->data(), first->size()}, any_socket::message_peek,
      completion{[first, see = std::move(see)](error_code, std::size_t size) {
        see({first->data(), size});
      }});
}

void byte_stream::handshake(ssl_ctx_st* settings, completion done) {
  if (settings == nullptr) return done({}, 0);
  error_code failed;
  state_->socket.native_non_blocking(true, failed);
  state_->tls.reset(SSL_new(settings));
  SSL* const tls = state_->tls.get();
  if (failed || tls == nullptr || SSL_set_fd(tls, state_->socket.native_handle()) != 1) {
    return done(asio::error::connection_aborted, 0);
  }
  SSL_set_mode(tls, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  // Without renegotiation a write never has to read, so it cannot take what a read waits for.
  SSL_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  run_tls([](SSL* it, std::size_t*) { return SSL_accept(it); }, std::move(done));
}

void byte_stream::read_some(asio::mutable_buffer into, completion done) {
  if (!state_->tls || into.size() == 0)
    return state_->socket.async_read_some(into, std::move(done));
  run_tls([into](SSL* it,
                 std::size_t* size) { return SSL_read_ex(it, into.data(), into.size(), size); },
          std::move(done));
}

void byte_stream::write_some(const std::vector<asio::const_buffer>& from, completion done) {
  const std::size_t size = asio::buffer_size(from);
  if (state_->gathered.size() + size > gathered_bytes_max) {
    if (state_->gathered.empty()) return send_some(from, std::move(done));
    return flush(
        [self = *this, from, done = std::move(done)](error_code failed, std::size_t) mutable {
          if (failed) return done(failed, 0);
          self.write_some(from, std::move(done));
        });
  }
  for (const asio::const_buffer each : from) {
    state_->gathered.append(static_cast<const char*>(each.data()), each.size());
  }
  if (state_->more_follows || state_->gathered.empty()) {
    return complete_soon(std::move(done), {}, size);
  }
  flush([size, done = std::move(done)](error_code failed, std::size_t) { done(failed, size); });
}

void byte_stream::flush(completion done) {
  if (state_->gathered.empty()) {
    state_->gathered.shrink_to_fit();
    return done({}, 0);
  }
  send_some({asio::buffer(state_->gathered)},
            [self = *this, done = std::move(done)](error_code failed, std::size_t size) mutable {
              if (failed) return done(failed, 0);
              self.state_->gathered.erase(0, size);
              self.flush(std::move(done));
            });
}

void byte_stream::send_some(const std::vector<asio::const_buffer>& from, completion done) {
  completion counted = [held = state_, done = std::move(done)](error_code failed,
                                                               std::size_t size) {
    held->bytes_sent += size;
    done(failed, size);
  };
  if (!state_->tls) return state_->socket.async_write_some(from, std::move(counted));
  const asio::const_buffer first = *std::ranges::find_if(from, &asio::const_buffer::size);
  run_tls([first](SSL* it,
                  std::size_t* size) { return SSL_write_ex(it, first.data(), first.size(), size); },
          std::move(counted));
}

void byte_stream::finish(completion done) {
  completion end_socket = [self = *this, done = std::move(done)](error_code ignored,
                                                                 std::size_t) mutable {
    self.state_->socket.shutdown(any_socket::shutdown_send, ignored);
    self.discard_input(std::move(done));
  };
  flush([self = *this, end_socket = std::move(end_socket)](error_code failed, std::size_t) mutable {
    if (failed || !self.state_->tls) return end_socket({}, 0);
    // 0 means that our closing alert is sent. The peer's is discarded with the rest.
    self.run_tls([](SSL* it, std::size_t*) { return SSL_shutdown(it) < 0 ? -1 : 1; },
                 std::move(end_socket));
  });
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
