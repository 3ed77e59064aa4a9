#include "actors/io/rpc_client.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "actors/io/base64.hpp"
#include "actors/io/cookie.hpp"
#include "config/settings.hpp"
#include "messages/chain/text.hpp"
#include "messages/rpc/replies.hpp"

namespace dovetail::io {
namespace {

namespace web = boost::beast::http;
using boost::asio::ip::tcp;

/// "USER:PASSWORD". Nothing if the cookie cannot be read.
std::optional<std::string> login_for(const config::rpc_settings& settings) {
  if (settings.cookie.empty()) return settings.user + ':' + settings.password;
  return read_cookie(settings.cookie);
}

/// Its members are used on the I/O thread only.
class rpc_call : public std::enable_shared_from_this<rpc_call> {
public:
  rpc_call(boost::asio::io_context& context, node_id node, rpc_port::events post)
      : resolver_{context},
        socket_{context},
        timer_{context},
        node_{node},
        post_{std::move(post)} {}

  void begin(const config::rpc_settings& settings, std::string body) {
    const auto login = login_for(settings);
    if (!login) return end({.failure = cookie_problem(settings.cookie)});
    request_ = {web::verb::post, settings.path, 11, std::move(body)};
    request_.set(web::field::host, to_string(settings.address));
    request_.set(web::field::authorization, "Basic " + to_base64(as_byte_view(*login)));
    request_.set(web::field::content_type, "application/json");
    request_.keep_alive(false);
    request_.prepare_payload();
    reply_.body_limit(rpc::reply_bytes_max);

    timer_.expires_after(rpc_port::call_time);
    timer_.async_wait(then([this] { end({.failure = "no answer in time"}); }));
    resolver_.async_resolve(settings.address.host, std::to_string(settings.address.port),
                            tcp::resolver::numeric_service,
                            [self = shared_from_this()](error_code error, const auto& addresses) {
                              self->then([&] { self->connect(addresses); })(error);
                            });
  }

private:
  using error_code = boost::system::error_code;

  /// A handler that goes on to `next`, unless the call has failed or ended.
  struct step {
    std::shared_ptr<rpc_call> call;
    std::function<void()> next;

    template <class... Results>
    void operator()(error_code error, const Results&... /*results*/) const {
      if (call->ended_) return;
      error ? call->end({.failure = error.message()}) : next();
    }
  };
  step then(std::function<void()> next) { return {shared_from_this(), std::move(next)}; }

  void connect(const tcp::resolver::results_type& addresses) {
    boost::asio::async_connect(socket_, addresses, then([this] { write(); }));
  }

  void write() {
    error_code ignored;
    socket_.set_option(tcp::no_delay{true}, ignored);
    web::async_write(socket_, request_, then([this] { read(); }));
  }

  void read() {
    was_sent_ = true;
    web::async_read(socket_, unread_, reply_, then([this] {
                      auto whole = reply_.release();
                      end({.status = static_cast<std::int32_t>(whole.result_int()),
                           .body = {std::make_shared<const std::string>(std::move(whole.body()))}});
                    }));
  }

  void end(msg::rpc_finished finished) {
    ended_ = true;
    resolver_.cancel();
    timer_.cancel();
    error_code ignored;
    socket_.close(ignored);
    finished.node = node_;
    finished.was_sent = was_sent_;
    post_(std::move(finished));
  }

  tcp::resolver resolver_;
  tcp::socket socket_;
  boost::asio::steady_timer timer_;
  node_id node_;
  rpc_port::events post_;
  web::request<web::string_body> request_;
  boost::beast::flat_buffer unread_{rpc::reply_bytes_max};
  web::response_parser<web::string_body> reply_;
  bool was_sent_ = false;
  bool ended_ = false;
};

class rpc_client final : public rpc_port {
public:
  rpc_client(boost::asio::io_context& context, events post)
      : context_{&context}, post_{std::move(post)} {}

  void call(node_id node, const config::rpc_settings& settings, std::string body) override {
    boost::asio::post(
        *context_, [call = std::make_shared<rpc_call>(*context_, node, post_), settings,
                    body = std::move(body)]() mutable { call->begin(settings, std::move(body)); });
  }

private:
  boost::asio::io_context* context_;
  events post_;
};

}  // namespace

std::unique_ptr<rpc_port> make_rpc_client(boost::asio::io_context& context, rpc_port::events post) {
  return std::make_unique<rpc_client>(context, std::move(post));
}

}  // namespace dovetail::io
