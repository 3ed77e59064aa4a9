#include "actors/net/connection.hpp"

#include <fmt/format.h>

#include <boost/asio/write.hpp>

#include "actors/net/proxy_header.hpp"

namespace dovetail::net {
namespace {

constexpr std::size_t read_bytes_min = 2'048;
constexpr std::size_t read_bytes_max = 65'536;

}  // namespace

asio::mutable_buffer inbox::space() {
  return buffer_.prepare(std::clamp(buffer_.size(), read_bytes_min, read_bytes_max));
}

bool inbox::commit(std::size_t size) {
  if (!room_.grow(size)) return false;
  buffer_.commit(size);
  return true;
}

std::string_view inbox::view() const {
  return {static_cast<const char*>(buffer_.data().data()), buffer_.size()};
}

lease inbox::take(std::size_t size) {
  buffer_.consume(size);
  if (buffer_.capacity() > 4 * std::max(buffer_.size(), read_bytes_min)) buffer_.shrink_to_fit();
  return room_.split(size);
}

connection::connection(client_link link)
    : link_{std::move(link)},
      input_deadline_{link_.home->context()},
      output_deadline_{link_.home->context()} {}

void connection::start() {
  set_idle();
  expect_input_within(limits().transfer_time);
  identify_then([this] {
    if (link_.home->options().proxy_protocol && !count_against_address()) return;
    check_opening_then([this] { secure_then([this] { begin(); }); });
  });
}

bool connection::is_proxy() const {
  const listener_options& options = link_.home->options();
  return options.framing == framing::http &&
         is_among(options.clients.proxies, link_.remote.address());
}

bool connection::count_against_address() {
  link_.bytes = link_.home->budget_for(client());
  return is_proxy() || link_.home->admit_address(*this, client().address_key);
}

bool connection::rename(opened named) {
  link_.client = std::move(named);
  link_.bytes = link_.home->budget_for(client());
  return link_.home->admit_address(*this, client().address_key);
}

void connection::turn_away(const std::string& why) {
  if (is_open()) return refuse(refusal::busy, why);
  set_busy();
  expect_input_within(linger_time);
  identify_then([this, why] { secure_then([this, why] { refuse(refusal::busy, why); }); });
}

void connection::take_over() {
  phase_ = phase::open;
  owes_closed_ = true;
  writing_ = true;
}

void connection::identify_then(std::function<void()> next, std::string received) {
  if (phase_ != phase::identifying) return next();
  const proxy_header header = read_proxy_header(received);
  if (!header.is_valid) return refuse_unidentified();
  if (header.bytes_wanted == 0) {
    if (header.client) {
      link_.remote = *header.client;
      link_.client = named_client(link_.remote, link_.home->options().clients);
    }
    phase_ = phase::handshaking;
    return next();
  }
  const std::size_t known = received.size();
  const auto held = std::make_shared<std::string>(std::move(received));
  held->resize(known + header.bytes_wanted);
  stream().async_read_some(asio::buffer(*held) + known,
                           [this, self = shared_from_this(), held, known, next = std::move(next)](
                               error_code failed, std::size_t size) {
                             if (failed || phase_ != phase::identifying) return abort();
                             identify_then(next, held->substr(0, known + size));
                           });
}

void connection::refuse_unidentified() {
  refuse_opening(
      shut_out::missing_proxy_header,
      "without a valid PROXY header; have the load balancer send one, or turn proxy_protocol off",
      "this port expects a PROXY header: connect through the load balancer");
}

// A plain port goes on at once, since a client of lines may connect long before it speaks. Its
// first read then follows this look, which takes no bytes.
void connection::check_opening_then(std::function<void()> next) {
  constexpr char tls_handshake_record = 0x16;
  const bool has_tls = link_.home->options().tls.has_value();
  stream().peek([this, self = shared_from_this(), has_tls, next](std::string_view first) {
    if (phase_ != (has_tls ? phase::handshaking : phase::open)) return;
    if (begins_proxy_header(first)) {
      refuse_opening(
          shut_out::unwanted_proxy_header,
          "with a PROXY header; turn proxy_protocol on, or have the load balancer send none",
          "this port expects no PROXY header");
    } else if (!has_tls) {
      if (!first.starts_with(tls_handshake_record)) return;
      refuse_opening(shut_out::tls_on_plain_port, "with TLS, which that port does not speak",
                     "this port does not speak TLS");
    } else if (first.empty()) {
      abort();
    } else if (!first.starts_with(tls_handshake_record)) {
      refuse_opening(shut_out::plain_on_tls_port, "without TLS, which that port needs",
                     "this port needs TLS");
    } else {
      next();
    }
  });
  if (!has_tls) next();
}

void connection::refuse_opening(shut_out cause, const std::string& what, const std::string& why) {
  link_.home->note(
      cause, fmt::format("{} connected to {} {}", client().peer, link_.home->address(), what));
  phase_ = phase::open;
  refuse(refusal::malformed, why);
}

void connection::secure_then(std::function<void()> next) {
  stream().handshake(
      link_.home->tls_settings(),
      [this, self = shared_from_this(), next = std::move(next)](error_code failed, std::size_t) {
        if (phase_ != phase::handshaking) return abort();
        if (failed) {
          link_.home->note_failed_handshake(client().peer);
          return abort();
        }
        phase_ = phase::open;
        expect_no_input();
        next();
      });
}

void connection::refuse_for_room() {
  link_.home->note(
      shut_out::bytes,
      fmt::format("{} was sent away, since too many bytes are on their way from or to clients",
                  client().peer));
  refuse(refusal::busy, "too many large transfers at once: try again");
}

void connection::make_way(const std::string& why) {
  lingers_ = false;
  refuse(refusal::busy, why);
}

void connection::refuse(refusal kind, const std::string& why) {
  if (phase_ == phase::identifying || phase_ == phase::handshaking) return abort();
  if (!is_open()) return;
  explain(kind, why);
  begin_closing();
}

void connection::begin_closing() {
  if (!is_open()) return;
  phase_ = phase::closing;
  set_busy();
  tell_closed();
  // One deadline for all that is left, so that a slow reader cannot keep its bytes for long.
  arm(input_deadline_, limits().transfer_time);
  if (!writing_) write_next();
}

void connection::abort() {
  if (std::exchange(phase_, phase::gone) == phase::gone) return;
  const auto self = shared_from_this();
  set_busy();
  disarm(input_deadline_);
  disarm(output_deadline_);
  stream().close();
  link_.home->remove(id());
  tell_closed();
}

std::string connection::worded(refusal kind, const std::string& why) const {
  return link_.home->options().word_refusal(kind, why);
}

completion connection::while_open(completion handler) {
  return [self = shared_from_this(), handler = std::move(handler)](error_code failed,
                                                                   std::size_t size) {
    if (self->is_open()) handler(failed, size);
  };
}

void connection::tell(decltype(event::what) news, lease room) {
  owes_closed_ = true;
  if (!room.source()) room = lease{link_.bytes};
  link_.home->tell_owner({id(), std::move(news), std::move(room)});
}

void connection::tell_closed() {
  if (std::exchange(owes_closed_, false)) link_.home->tell_owner({id(), closed{}, {}});
}

void connection::deliver(std::string content, lease room) {
  ++unanswered_;
  tell(text{std::move(content)}, std::move(room));
}

void connection::allow_next() {
  if (!is_open() || unanswered_ == 0) return;
  --unanswered_;
  resume_reading();
}

void connection::report_drained() {
  owes_drained_ = true;
  if (is_open() && !writing_) write_next();
}

void connection::queue_counted(std::string head, std::string body, lease room) {
  if (!room.source()) room = lease{link_.bytes};
  const bool is_within_limits =
      unsent_.size() < limits().unsent_messages &&
      (limits().unsent_bytes == 0 || unsent_bytes_ < limits().unsent_bytes);
  if (is_within_limits && room.resize(head.size() + body.size())) {
    return queue({std::move(head), std::move(body), std::move(room)});
  }
  // All but the piece that is being written.
  for (; unsent_.size() > 1; unsent_.pop_back()) unsent_bytes_ -= unsent_.back().size();
  link_.home->note(
      shut_out::bytes,
      fmt::format("{} was sent away, since too much is waiting to be sent", client().peer));
  refuse(refusal::busy, "too much is waiting to be sent");
}

void connection::queue(piece next) {
  unsent_bytes_ += next.size();
  unsent_.push_back(std::move(next));
  if (!writing_) write_next();
}

void connection::write_next() {
  if (phase_ == phase::gone) return;
  writing_ = !unsent_.empty() || phase_ == phase::closing;
  const auto self = shared_from_this();
  stream().expect_more(unsent_.size() > 1);
  if (!unsent_.empty()) {
    arm(output_deadline_, limits().transfer_time);
    write(unsent_.front(), [this, self](error_code failed, std::size_t) {
      if (failed) return abort();
      unsent_bytes_ -= unsent_.front().size();
      unsent_.pop_front();
      write_next();
    });
  } else if (phase_ == phase::closing) {
    if (!lingers_) return abort();
    arm(output_deadline_, linger_time);
    end_stream([self](error_code, std::size_t) { self->abort(); });
  } else {
    disarm(output_deadline_);
    if (std::exchange(owes_drained_, false)) link_.home->tell_owner({id(), drained{}, {}});
    flushed();
  }
}

void connection::write(const piece& next, completion done) {
  const std::array<asio::const_buffer, 2> parts{asio::buffer(next.head), asio::buffer(next.body)};
  asio::async_write(stream(), parts, std::move(done));
}

void connection::end_stream(completion done) { stream().finish(std::move(done)); }

void connection::set_idle() {
  if (idle_place_ == 0) idle_place_ = link_.home->list_as_idle(id());
}

void connection::set_busy() { link_.home->unlist(std::exchange(idle_place_, 0)); }

void connection::arm(asio::steady_timer& deadline, std::chrono::milliseconds time) {
  deadline.expires_after(time);
  deadline.async_wait([weak = weak_from_this(), &deadline, time,
                       sent = stream().bytes_sent()](error_code cancelled) {
    const auto self = cancelled ? nullptr : weak.lock();
    // The deadline may have been moved after it expired and before this was called.
    if (!self || deadline.expiry() > asio::steady_timer::clock_type::now()) return;
    if (self->stream().bytes_sent() - sent < progress_bytes) return self->abort();
    self->arm(deadline, time);
  });
}

void connection::disarm(asio::steady_timer& deadline) {
  deadline.expires_at(asio::steady_timer::time_point::max());
}

}  // namespace dovetail::net
