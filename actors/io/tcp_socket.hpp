#pragma once

#include <boost/asio/connect.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <deque>

#include "actors/shell/ports.hpp"

namespace dovetail::io {

namespace asio = boost::asio;
using error_code = boost::system::error_code;

/// One TCP connection. Its members are used on the I/O thread only.
class tcp_link : public std::enable_shared_from_this<tcp_link> {
public:
  static constexpr std::size_t read_bytes_max = 1 << 20;
  /// A node that stops reading cannot make Dovetail queue more than this.
  static constexpr std::size_t unsent_bytes_max = 32'000'000;
  /// Nodes write small blocks one by one. Pausing after a short read gathers them into batches,
  /// which costs the actors far less than waking for each.
  static constexpr std::chrono::microseconds gathering_pause{1'500};

  tcp_link(asio::io_context& context, session_id session, socket_port::events post)
      : resolver_{context},
        socket_{context},
        pause_{context},
        session_{session},
        post_{std::move(post)} {}

  void dial(const std::string& host, std::uint16_t port) {
    resolver_.async_resolve(host, std::to_string(port), asio::ip::tcp::resolver::numeric_service,
                            [self = shared_from_this()](error_code error, const auto& addresses) {
                              if (self->survives(error)) self->connect(addresses);
                            });
  }

  void write(bytes data) {
    unsent_bytes_ += data.size();
    unsent_.push_back(std::move(data));
    if (unsent_bytes_ > unsent_bytes_max) {
      fail("it does not read what it is sent");
    } else if (unsent_.size() == 1) {
      write_next();
    }
  }

  void read_more() {
    if (++reads_allowed_ == 1) read_next();
  }

  void close() {
    closed_ = true;
    resolver_.cancel();
    pause_.cancel();
    error_code ignored;
    socket_.close(ignored);
  }

private:
  bool survives(const error_code& error) {
    if (error) fail(error == asio::error::eof ? "closed by the node" : error.message());
    return !closed_;
  }

  void fail(const std::string& reason) {
    if (!closed_) post_(msg::socket_closed{session_, reason});
    close();
  }

  void connect(const asio::ip::tcp::resolver::results_type& addresses) {
    asio::async_connect(socket_, addresses,
                        [self = shared_from_this()](error_code error, const auto& /*address*/) {
                          if (!error)
                            self->socket_.set_option(asio::ip::tcp::no_delay{true}, error);
                          if (self->survives(error))
                            self->post_(msg::socket_opened{self->session_});
                        });
  }

  // A failed write ends nothing: what the node sent before it hung up is still to be read.
  void write_next() {
    asio::async_write(socket_, asio::buffer(unsent_.front()),
                      [self = shared_from_this()](error_code /*error*/, std::size_t /*size*/) {
                        self->unsent_bytes_ -= self->unsent_.front().size();
                        self->unsent_.pop_front();
                        if (!self->closed_ && !self->unsent_.empty()) self->write_next();
                      });
  }

  void read_next() {
    pause_.async_wait([self = shared_from_this()](error_code error) {
      if (self->survives(error)) self->read();
    });
  }

  void read() {
    const auto data = std::make_shared_for_overwrite<std::uint8_t[]>(read_bytes_max);
    socket_.async_read_some(
        asio::buffer(data.get(), read_bytes_max),
        [self = shared_from_this(), data](error_code error, std::size_t size) {
          if (!self->survives(error)) return;
          self->post_(msg::socket_data{self->session_, static_cast<std::int64_t>(size), {data}});
          if (size < read_bytes_max / 8) self->pause_.expires_after(gathering_pause);
          if (--self->reads_allowed_ > 0) self->read_next();
        });
  }

  asio::ip::tcp::resolver resolver_;
  asio::ip::tcp::socket socket_;
  asio::steady_timer pause_;
  session_id session_;
  socket_port::events post_;
  std::deque<bytes> unsent_;
  std::size_t unsent_bytes_ = 0;
  int reads_allowed_ = 0;
  bool closed_ = false;
};

/// The actor's side: passes each call to the I/O thread.
class tcp_socket final : public socket_port {
public:
  tcp_socket(asio::io_context& context, socket_port::events post)
      : context_{&context}, post_{std::move(post)} {}
  ~tcp_socket() override { close(); }

  void dial(session_id session, const std::string& host, std::uint16_t port) override {
    close();
    link_ = std::make_shared<tcp_link>(*context_, session, post_);
    asio::post(*context_, [link = link_, host, port] { link->dial(host, port); });
  }
  void write(bytes data) override {
    asio::post(*context_,
               [link = link_, data = std::move(data)]() mutable { link->write(std::move(data)); });
  }
  void read_more() override {
    asio::post(*context_, [link = link_] { link->read_more(); });
  }
  void close() override {
    if (link_) asio::post(*context_, [link = std::move(link_)] { link->close(); });
  }

private:
  asio::io_context* context_;
  socket_port::events post_;
  std::shared_ptr<tcp_link> link_;
};

}  // namespace dovetail::io
