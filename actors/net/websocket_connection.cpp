#include <boost/beast/websocket/stream.hpp>

#include "actors/net/connection.hpp"

namespace dovetail::net {
namespace {

namespace websocket = beast::websocket;

class websocket_connection final : public connection {
public:
  using connection::connection;

  void accept(const http_request& upgrade, const std::string& protocol) {
    take_over();
    socket_.set_option(websocket::stream_base::timeout{.handshake_timeout = limits().transfer_time,
                                                       .idle_timeout = limits().idle_time,
                                                       .keep_alive_pings = true});
    socket_.set_option(
        websocket::stream_base::decorator{[protocol](websocket::response_type& reply) {
          reply.set(beast::http::field::server, "dovetail");
          if (!protocol.empty()) reply.set(beast::http::field::sec_websocket_protocol, protocol);
        }});
    socket_.read_message_max(limits().message_bytes);
    socket_.auto_fragment(false);
    socket_.async_accept(upgrade, [this, self = shared_from_this()](error_code failed) {
      if (failed) return abort();
      write_next();
      if (is_open()) begin();
    });
  }

  void send(std::string content, lease room) override {
    if (is_open()) queue_counted({}, std::move(content), std::move(room));
  }

  void close(farewell why) override {
    if (!is_open()) return;
    farewell_ = std::move(why);
    begin_closing();
  }

private:
  void begin() override { resume_reading(); }

  // Beast itself closes on malformed and overlong messages, so the server can only be busy.
  void explain(refusal /*kind*/, const std::string& why) override {
    farewell_ = {websocket::close_code::try_again_later, why};
  }

  void resume_reading() override {
    if (reading_ || unanswered() >= limits().messages_ahead) return;
    reading_ = true;
    socket_.async_read_some(inbox_.space(), while_open([this](error_code failed, std::size_t size) {
                              reading_ = false;
                              if (failed) return abort();
                              take_in(size);
                            }));
  }

  void take_in(std::size_t size) {
    const bool is_first_part = inbox_.view().empty();
    if (!inbox_.commit(size)) {
      // The other large messages may fit once this one has given up its part.
      inbox_.take(inbox_.view().size());
      return refuse_for_room();
    }
    if (socket_.is_message_done()) {
      expect_no_input();
      std::string content{inbox_.view()};
      auto room = inbox_.take(content.size());
      deliver(std::move(content), std::move(room));
    } else if (is_first_part) {
      expect_input_within(limits().transfer_time);
    }
    resume_reading();
  }

  void write(const piece& next, completion done) override {
    socket_.async_write(asio::buffer(next.body), std::move(done));
  }

  void end_stream(completion done) override {
    const auto reason =
        std::string_view{farewell_.reason}.substr(0, websocket::reason_string::static_capacity);
    socket_.async_close({static_cast<websocket::close_code>(farewell_.code), reason},
                        [done = std::move(done)](error_code failed) { done(failed, 0); });
  }

  /// Without compression, whose buffers no budget would cover.
  websocket::stream<byte_stream, false> socket_{link().stream};
  inbox inbox_{link().bytes};
  bool reading_ = false;
  farewell farewell_;
};

}  // namespace

void start_websocket(client_link link, const http_request& upgrade, const std::string& protocol) {
  const auto home = link.home;
  const auto made = std::make_shared<websocket_connection>(std::move(link));
  home->add(made);
  made->accept(upgrade, protocol);
}

}  // namespace dovetail::net
