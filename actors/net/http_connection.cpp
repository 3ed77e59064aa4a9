#include <fmt/format.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/websocket/rfc6455.hpp>

#include "actors/net/connection.hpp"

namespace dovetail::net {
namespace {

namespace web = beast::http;

/// A field takes far more memory than its text, so their number needs a limit of its own.
constexpr std::ptrdiff_t header_fields_max = 200;
constexpr unsigned http_1_1 = 11;

/// Takes the body out of `message`.
request as_request(http_request& message, const opened& client) {
  request asked{message.method() == web::verb::head ? "GET" : std::string{message.method_string()},
                message.target(),
                {},
                std::move(message.body()),
                client.peer,
                client.address_key,
                beast::websocket::is_upgrade(message)};
  for (const auto& field : message) {
    std::string name = field.name_string();
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
    asked.headers.emplace_back(std::move(name), field.value());
  }
  for (const auto name : web::token_list{message[web::field::sec_websocket_protocol]}) {
    asked.offered_protocols.emplace_back(name);
  }
  return asked;
}

/// One request at a time: `reading` it, `awaiting` the owner, then `replying` or `streaming`.
class http_connection final : public connection {
public:
  using connection::connection;

  void respond(response answer) override {
    if (!is_open() || step_ != step::awaiting) return;
    lease room{link().bytes};
    if (!room.grow(answer.body.size())) return refuse_for_room();
    upgrade_.reset();
    if (answer.streamed) return begin_stream(std::move(answer));
    settle();
    reply(std::move(answer), std::move(room));
    if (!asked_.keep_alive) begin_closing();
  }

  void accept_websocket(const std::string& protocol) override {
    if (!is_open() || step_ != step::awaiting || !upgrade_) return;
    start_websocket(link(), *upgrade_, protocol);
  }

  void send(std::string content, lease room) override {
    if (!is_open() || step_ != step::streaming || content.empty()) return;
    if (asked_.version < http_1_1) return queue_counted({}, std::move(content), std::move(room));
    auto head = fmt::format("{:x}\r\n", content.size());
    queue_counted(std::move(head), std::move(content) + "\r\n", std::move(room));
  }

  void close(farewell /*why*/) override {
    if (is_open() && step_ == step::streaming && asked_.version >= http_1_1) {
      queue({"0\r\n\r\n", {}, {}});
    }
    begin_closing();
  }

private:
  enum class step { reading, awaiting, replying, streaming };

  /// What the reply needs to know of the request.
  struct manner {
    unsigned version = http_1_1;
    bool keep_alive = false;
    bool head_only = false;
  };

  void begin() override {
    step_ = step::reading;
    asked_ = {};
    set_idle();
    expect_input_within(limits().idle_time);
    parser_.emplace();
    parser_->header_limit(limits().header_bytes);
    // The limit depends on the path, so it is set once the header has come.
    parser_->body_limit(std::numeric_limits<std::uint64_t>::max());
    web::async_read_header(stream(), buffer_, *parser_, then(&http_connection::admit_body));
  }

  void flushed() override {
    if (step_ == step::replying) begin();
  }

  /// Goes on with `next` unless the read failed.
  completion then(void (http_connection::*next)()) {
    return while_open([this, next](error_code failed, std::size_t) {
      if (!failed) return (this->*next)();
      if (failed == web::error::body_limit) return refuse_body();
      if (failed == web::error::header_limit) {
        return refuse_header(fmt::format("is longer than {} bytes", limits().header_bytes));
      }
      if (failed.category() != make_error_code(web::error::bad_method).category() ||
          failed == web::error::end_of_stream) {
        return abort();
      }
      refuse(refusal::malformed, "not an HTTP request: " + failed.message());
    });
  }

  void refuse_header(const std::string& fault) {
    reply({431, worded(refusal::too_long, "the request's header " + fault)}, {});
    begin_closing();
  }

  std::size_t body_bytes_max() const {
    const std::string_view target = parser_->get().target();
    const auto& special = limits().body_bytes_by_path;
    const auto found = special.find(target.substr(0, target.find('?')));
    return found == special.end() ? limits().message_bytes : found->second;
  }

  void refuse_body() {
    refuse(refusal::too_long,
           fmt::format("the request's body is longer than {} bytes", body_bytes_max()));
  }

  /// The proxy itself, if the request names nobody.
  opened forwarded_client() const {
    const config::client_settings& clients = link().home->options().clients;
    std::string list;
    for (auto [field, end] = parser_->get().equal_range("x-forwarded-for"); field != end; ++field)
      list.append(field->value()).push_back(',');
    const auto named = forwarded_for(list, clients);
    return named ? named_client({*named, 0}, clients) : direct_client(link().remote, clients);
  }

  void admit_body() {
    const auto& header = parser_->get();
    if (std::distance(header.begin(), header.end()) > header_fields_max) {
      return refuse_header(fmt::format("has more than {} fields", header_fields_max));
    }
    if (is_proxy() && !rename(forwarded_client())) return;
    const std::uint64_t declared = parser_->content_length().value_or(0);
    if (declared > body_bytes_max()) return refuse_body();
    parser_->body_limit(body_bytes_max());
    // The parser reserves the whole body at once, so that is what counts.
    body_room_ = lease{link().bytes};
    if (!body_room_.grow(parser_->chunked() ? body_bytes_max() : declared)) {
      return refuse_for_room();
    }
    if (parser_->is_done()) return pass_on();
    if (beast::iequals(header[web::field::expect], "100-continue")) {
      queue({"HTTP/1.1 100 Continue\r\n\r\n", {}, {}});
    }
    web::async_read(stream(), buffer_, *parser_, then(&http_connection::pass_on));
  }

  void pass_on() {
    step_ = step::awaiting;
    set_busy();
    expect_no_input();
    auto message = parser_->release();
    asked_ = {message.version(), message.keep_alive(), message.method() == web::verb::head};
    auto asked = as_request(message, client());
    if (asked.wants_websocket) upgrade_ = std::move(message);
    if (buffer_.capacity() > limits().header_bytes / 8) buffer_.shrink_to_fit();
    tell(std::move(asked), std::move(body_room_));
  }

  /// A response that has begun cannot be taken back. If it is streamed, the client sees it cut off.
  void explain(refusal kind, const std::string& why) override {
    if (step_ == step::replying || step_ == step::streaming) return;
    asked_.keep_alive = false;
    const unsigned status = kind == refusal::malformed  ? 400
                            : kind == refusal::too_long ? 413
                                                        : 503;
    reply({status, worded(kind, why)}, {});
  }

  std::string head_of(const response& answer) const {
    auto head = fmt::format("HTTP/1.{} {} {}\r\n", asked_.version < http_1_1 ? 0 : 1, answer.status,
                            std::string{obsolete_reason(web::int_to_status(answer.status))});
    const auto add = [&](std::string_view name, const auto& value) {
      head += fmt::format("{}: {}\r\n", name, value);
    };
    if (answer.streamed || !answer.body.empty()) add("Content-Type", answer.content_type);
    if (std::ranges::count(answer.headers, "Cache-Control", &header_list::value_type::first) == 0)
      add("Cache-Control", "no-store");
    add("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : answer.headers) add(name, value);
    if (asked_.keep_alive != (asked_.version >= http_1_1)) {
      add("Connection", asked_.keep_alive ? "keep-alive" : "close");
    }
    if (answer.streamed) {
      if (asked_.version >= http_1_1) add("Transfer-Encoding", "chunked");
    } else if (web::int_to_status(answer.status) != web::status::no_content) {
      add("Content-Length", answer.body.size());
    }
    return head + "\r\n";
  }

  void reply(response answer, lease room) {
    step_ = step::replying;
    auto head = head_of(answer);
    queue({std::move(head), asked_.head_only ? "" : std::move(answer.body), std::move(room)});
  }

  void begin_stream(response answer) {
    step_ = step::streaming;
    asked_.keep_alive = false;
    queue({head_of(answer), {}, {}});
    if (asked_.head_only) return begin_closing();
    send(std::move(answer.body), {});
    watch_for_hang_up();
  }

  /// A stream may be silent for long, so a failed write would tell of the client's end too late.
  void watch_for_hang_up() {
    buffer_.clear();
    stream().async_read_some(buffer_.prepare(1), while_open([this](error_code ended, std::size_t) {
                               if (ended) return abort();
                               watch_for_hang_up();
                             }));
  }

  step step_ = step::reading;
  manner asked_;
  beast::flat_buffer buffer_{2 * std::size_t{limits().header_bytes}};
  std::optional<web::request_parser<web::string_body>> parser_;
  lease body_room_;
  std::optional<http_request> upgrade_;
};

}  // namespace

std::shared_ptr<connection> make_http_connection(client_link link) {
  return std::make_shared<http_connection>(std::move(link));
}

}  // namespace dovetail::net
