#include "actors/http/transport.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <boost/beast/websocket.hpp>
#include <map>
#include <thread>

#include "actors/http/limits.hpp"
#include "messages/graphql/limits.hpp"

namespace dovetail::http {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace web = beast::http;
using tcp = asio::ip::tcp;

struct transport::state {
  // Connections use these until `io` has destroyed them.
  std::atomic<std::size_t> connections = 0;
  std::atomic<std::size_t> sockets = 0;
  std::atomic<std::size_t> buffered_bytes = 0;
  /// Connections that are waiting for a request or its rest, the longest waiting first.
  std::map<std::uint64_t, beast::tcp_stream*> waiting;
  std::uint64_t turns = 0;
  handlers served;
  config::endpoint address;

  asio::io_context io{1};
  tcp::acceptor acceptor{io};
  std::thread thread;
};

namespace {

/// A share of something that all connections draw on.
using lease = std::shared_ptr<void>;

lease take(std::atomic<std::size_t>& used, std::size_t amount) {
  used += amount;
  return {&used, [&used, amount](void*) { used -= amount; }};
}

/// Null if there is no room. Small bodies always fit, so that large ones cannot shut them out.
lease room_for(transport::state& shared, std::size_t size) {
  constexpr std::size_t small_bytes = 64'000;
  const bool fits = size <= small_bytes || shared.buffered_bytes + size <= limits::buffered_bytes;
  return fits ? take(shared.buffered_bytes, size) : nullptr;
}

response no_room() {
  return refusal(503, graphql::code::server_busy, "too many large transfers at once: try again");
}

response at_limit(std::size_t limit, const char* what) {
  return refusal(503, graphql::code::server_busy,
                 fmt::format("the server has its limit of {} {}", limit, what));
}

/// One type for every completion, so that Beast's operations are compiled once each.
using completion = std::function<void(beast::error_code, std::size_t)>;
using incoming = web::request<web::string_body>;

class socket_connection final : public socket,
                                public std::enable_shared_from_this<socket_connection> {
public:
  socket_connection(transport::state& shared, beast::tcp_stream stream, lease slot)
      : shared_{shared}, stream_{std::move(stream)}, slot_{std::move(slot)} {}

  void accept(const incoming& upgrade) {
    const auto& known = shared_.served.socket_protocols;
    web::token_list offered{upgrade[web::field::sec_websocket_protocol]};
    const auto agreed =
        std::ranges::find_if(known, [&](std::string_view name) { return offered.exists(name); });
    const auto protocol = agreed != known.end() ? *agreed : known.back();
    stream_.next_layer().expires_never();
    stream_.set_option(
        beast::websocket::stream_base::timeout{limits::greeting_time, limits::transfer_time, true});
    stream_.set_option(beast::websocket::stream_base::decorator{
        [protocol, named = agreed != known.end()](beast::websocket::response_type& reply) {
          reply.set(web::field::server, "dovetail");
          if (named) reply.set(web::field::sec_websocket_protocol, protocol);
        }});
    stream_.read_message_max(graphql::limits::request_bytes);
    stream_.auto_fragment(false);
    stream_.async_accept(upgrade, [self = shared_from_this(), protocol](beast::error_code failed) {
      if (failed) return;
      self->reader_ = self->shared_.served.on_socket(*self, protocol);
      self->read();
    });
  }

  void send(std::string text) override {
    if (closing_) return;
    auto room = room_for(shared_, text.size());
    if (!room || outbox_.size() >= limits::unsent_messages) {
      return close(beast::websocket::try_again_later, "too much is waiting to be sent");
    }
    outbox_.emplace_back(std::move(text), std::move(room));
    if (outbox_.size() == 1) write();
  }

  void close(std::uint16_t code, std::string_view reason) override {
    if (closing_) return;
    closing_.emplace(static_cast<beast::websocket::close_code>(code), reason);
    if (outbox_.empty()) write();
  }

  bool behind() const override { return !outbox_.empty() || closing_; }

private:
  void read() {
    stream_.async_read(inbox_, completion{[self = shared_from_this()](auto failed, auto size) {
                         if (failed) return self->reader_.reset();
                         const auto* text = static_cast<const char*>(self->inbox_.data().data());
                         if (!self->closing_) self->reader_->receive({text, size});
                         self->inbox_ = {};
                         self->read();
                       }});
  }

  void write() {
    auto self = shared_from_this();
    if (outbox_.empty()) {
      if (closing_) stream_.async_close(*closing_, [self](beast::error_code) {});
      return;
    }
    // Pings from a peer that does not read would otherwise keep the socket alive for ever.
    write_timer_.expires_after(limits::transfer_time);
    write_timer_.async_wait([self](beast::error_code cancelled) {
      if (!cancelled) self->stream_.next_layer().close();
    });
    stream_.async_write(asio::buffer(outbox_.front().first), completion{[self](auto failed, auto) {
                          self->write_timer_.cancel();
                          if (failed) return;
                          self->outbox_.pop_front();
                          self->write();
                        }});
  }

  transport::state& shared_;
  beast::websocket::stream<beast::tcp_stream, false> stream_;
  asio::steady_timer write_timer_{shared_.io};
  lease slot_;
  lease socket_slot_ = take(shared_.sockets, 1);
  beast::flat_buffer inbox_;
  std::deque<std::pair<std::string, lease>> outbox_;
  std::optional<beast::websocket::close_reason> closing_;
  std::unique_ptr<socket_reader> reader_;
};

class connection : public std::enable_shared_from_this<connection> {
public:
  connection(transport::state& shared, tcp::socket accepted)
      : shared_{shared}, stream_{std::move(accepted)}, slot_{take(shared.connections, 1)} {}

  ~connection() { shared_.waiting.erase(turn_); }

  /// Past the limit the longest idler makes way, so that silent connections shut nobody out.
  void start() {
    if (shared_.connections > limits::connections) {
      if (shared_.waiting.empty()) return write(at_limit(limits::connections, "connections"));
      shared_.waiting.extract(shared_.waiting.begin()).mapped()->cancel();
    }
    read_header();
  }

private:
  /// Goes on with `next` unless the operation failed.
  completion then(void (connection::*next)()) {
    return [self = shared_from_this(), next](beast::error_code failed, std::size_t) {
      if (failed) return self->explain(failed);
      (*self.*next)();
    };
  }

  void explain(beast::error_code failed) {
    const auto too_long = [&](unsigned status, const char* part, std::size_t size) {
      write(refusal(status, graphql::code::limit_exceeded,
                    fmt::format("the request's {} is longer than {} bytes", part, size)));
    };
    if (failed == asio::error::operation_aborted) {
      lingers_ = false;
      return write(at_limit(limits::connections, "connections"));
    }
    if (failed == web::error::body_limit)
      return too_long(413, "body", graphql::limits::request_bytes);
    if (failed == web::error::header_limit) return too_long(431, "header", limits::header_bytes);
    if (failed.category() == make_error_code(web::error::bad_method).category() &&
        failed != web::error::end_of_stream) {
      write(refusal(400, graphql::code::parse_failed, "not an HTTP request: " + failed.message()));
    }
  }

  void read_header() {
    shared_.waiting[turn_ = ++shared_.turns] = &stream_;
    keep_alive_ = false;
    head_only_ = false;
    parser_.emplace();
    parser_->header_limit(limits::header_bytes);
    parser_->body_limit(graphql::limits::request_bytes);
    stream_.expires_after(limits::transfer_time);
    web::async_read_header(stream_, buffer_, *parser_, then(&connection::admit_body));
  }

  void admit_body() {
    room_ = room_for(shared_, parser_->chunked() ? graphql::limits::request_bytes
                                                 : parser_->content_length().value_or(0));
    if (!room_) return write(no_room());
    if (!beast::iequals(parser_->get()[web::field::expect], "100-continue")) return read_body();
    static constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
    asio::async_write(stream_, asio::buffer(go_on), then(&connection::read_body));
  }

  void read_body() { web::async_read(stream_, buffer_, *parser_, then(&connection::dispatch)); }

  void dispatch() {
    shared_.waiting.erase(turn_);
    auto message = parser_->release();
    request asked{message.method_string(), message.target(), message[web::field::origin],
                  message[web::field::access_control_request_headers], std::move(message.body())};
    if (beast::websocket::is_upgrade(message) && asked.path() == shared_.served.socket_path) {
      if (shared_.sockets >= limits::sockets) return write(at_limit(limits::sockets, "WebSockets"));
      return std::make_shared<socket_connection>(shared_, std::move(stream_), std::move(slot_))
          ->accept(message);
    }
    keep_alive_ = message.keep_alive();
    version_ = message.version();
    head_only_ = message.method() == web::verb::head;
    if (head_only_) asked.method = "GET";
    shared_.served.on_request(std::move(asked), [self = shared_from_this()](response answer) {
      self->write(std::move(answer));
    });
  }

  void write(response answer) {
    shared_.waiting.erase(turn_);
    room_ = room_for(shared_, answer.body.size());
    if (!room_) answer = no_room();
    reply_ = {static_cast<web::status>(answer.status), version_, std::move(answer.body)};
    if (!reply_.body().empty()) reply_.set(web::field::content_type, answer.content_type);
    reply_.set(web::field::cache_control, "no-store");
    reply_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : answer.headers) reply_.set(name, value);
    reply_.keep_alive(keep_alive_);
    if (reply_.result() != web::status::no_content) reply_.prepare_payload();
    if (head_only_) reply_.body().clear();
    stream_.expires_after(limits::transfer_time);
    web::async_write(stream_, reply_, then(&connection::finish));
  }

  void finish() {
    std::string{}.swap(reply_.body());
    room_.reset();
    if (keep_alive_) return read_header();
    if (!lingers_) return;
    beast::error_code ignored;
    stream_.socket().shutdown(tcp::socket::shutdown_send, ignored);
    stream_.expires_after(std::chrono::seconds{2});
    drain();
  }

  /// Closing with unread input would reset the connection, and the client could lose the answer.
  void drain() {
    buffer_.clear();
    stream_.async_read_some(buffer_.prepare(limits::header_bytes), then(&connection::drain));
  }

  transport::state& shared_;
  beast::tcp_stream stream_;
  lease slot_;
  lease room_;
  beast::flat_buffer buffer_{4 * limits::header_bytes};
  std::optional<web::request_parser<web::string_body>> parser_;
  web::response<web::string_body> reply_;
  unsigned version_ = 11;
  bool keep_alive_ = false;
  bool head_only_ = false;
  bool lingers_ = true;
  std::uint64_t turn_ = 0;
};

void accept_next(transport& owner, transport::state& shared) {
  shared.acceptor.async_accept([&](beast::error_code failed, tcp::socket accepted) {
    // Out of descriptors, most likely, which takes a while to pass.
    if (failed) return owner.post([&] { accept_next(owner, shared); }, limits::refresh_interval);
    accept_next(owner, shared);
    // Refusals take descriptors too, and the sync must keep some.
    if (shared.connections >= limits::connections + limits::connections / 4) return;
    accepted.set_option(tcp::no_delay{true}, failed);
    std::make_shared<connection>(shared, std::move(accepted))->start();
  });
}

}  // namespace

transport::transport(const config::endpoint& address) : state_{std::make_unique<state>()} {
  try {
    const auto found =
        tcp::resolver{state_->io}.resolve(address.host, std::to_string(address.port));
    state_->acceptor = tcp::acceptor{state_->io, found.begin()->endpoint()};
    state_->address = {address.host, state_->acceptor.local_endpoint().port()};
  } catch (const boost::system::system_error& failure) {
    throw std::runtime_error{fmt::format("cannot listen on {}: {}; change listen under [http]",
                                         to_string(address), failure.code().message())};
  }
}

transport::~transport() { stop(); }

void transport::start(handlers served) {
  state_->served = std::move(served);
  accept_next(*this, *state_);
  state_->thread = std::thread{[&io = state_->io] {
    while (!io.stopped()) {
      try {
        io.run();
      } catch (const std::exception& failure) {
        spdlog::error("dropped an HTTP connection: {}", failure.what());
      }
    }
  }};
}

void transport::stop() {
  state_->io.stop();
  if (state_->thread.joinable()) state_->thread.join();
}

void transport::post(std::function<void()> work, std::chrono::milliseconds delay) {
  if (delay.count() == 0) return asio::post(state_->io, std::move(work));
  auto timer = std::make_shared<asio::steady_timer>(state_->io, delay);
  timer->async_wait([timer, work = std::move(work)](beast::error_code) { work(); });
}

const config::endpoint& transport::address() const { return state_->address; }
std::size_t transport::connections() const { return state_->connections; }

}  // namespace dovetail::http
