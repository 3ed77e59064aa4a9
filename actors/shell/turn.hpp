#pragma once

#include <fmt/format.h>
#include <spdlog/common.h>

#include <utility>

#include "messages/trace/record.hpp"

namespace dovetail {

using namespace std::chrono_literals;

struct log_line {
  spdlog::level::level_enum level;
  std::string text;
};

/// The handling of one message: its single clock reading, and all that the actor says in return.
class turn {
public:
  turn(actor_id self, instant now) : self_{self}, now_{now} {}

  actor_id self() const { return self_; }
  instant now() const { return now_; }

  template <actor_kind Kind, accepted_by<Kind> Message>
  void send(address<Kind> to, Message body) {
    sent_.push_back({to, {}, std::move(body)});
  }

  /// Sends one message to several actors without copying it.
  template <class Message, actor_kind... Kinds>
    requires(accepted_by<Message, Kinds> && ...)
  void send_all(Message body, address<Kinds>... to) {
    const message shared{std::move(body)};
    (sent_.push_back({to, {}, shared}), ...);
  }

  /// Sends nothing if `to` does not accept the message.
  void offer(actor_id to, const message& body) {
    if (accepts(to.kind, body.type())) sent_.push_back({to, {}, body});
  }

  /// A message from an actor to itself.
  template <class Logic, listed_in<typename Logic::accepts> Message>
  void after(const Logic& /*self*/, duration delay, Message body) {
    sent_.push_back({self_, delay, std::move(body)});
  }

  template <class... Args>
  void info(fmt::format_string<Args...> format, Args&&... args) {
    log_.push_back({spdlog::level::info, fmt::format(format, std::forward<Args>(args)...)});
  }

  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    log_.push_back({spdlog::level::warn, fmt::format(format, std::forward<Args>(args)...)});
  }

  const std::vector<outgoing>& sent() const { return sent_; }
  std::vector<outgoing> take_sent() { return std::move(sent_); }
  const std::vector<log_line>& log() const { return log_; }

private:
  actor_id self_;
  instant now_;
  std::vector<outgoing> sent_;
  std::vector<log_line> log_;
};

/// What becomes of a turn that threw: nothing is sent but word of the failure.
inline turn failed_turn(const turn& broken, const std::exception& problem) {
  turn report{broken.self(), broken.now()};
  report.send(to::supervisor, msg::actor_failed{broken.self(), problem.what()});
  return report;
}

/// Keeps at most one `tick` on its way, so that an idle actor has none.
class ticker {
public:
  template <class Logic>
  void arm(const Logic& self, turn& current, duration delay) {
    if (!std::exchange(armed_, true)) current.after(self, delay, msg::tick{});
  }
  void fired() { armed_ = false; }

private:
  bool armed_ = false;
};

inline double in_seconds(duration time) { return std::chrono::duration<double>{time}.count(); }

}  // namespace dovetail
