#pragma once

#include <tuple>

#include "actors/http/timers.hpp"

namespace dovetail::http {

/// Puts the routes' questions to the `fees` actor, and gives every one exactly one answer. If that
/// actor stays silent, the answer is an empty one.
class fee_waits {
public:
  template <class Answer>
  using taker = std::function<void(const Answer&, turn&)>;

  explicit fee_waits(timers& later) : later_{&later} {}

  /// So that an answer meant for an earlier life of the actor matches nothing.
  void begin(std::int32_t incarnation) { next_ = request_id::first(incarnation); }

  void estimate(node_id node, std::int32_t blocks, taker<msg::fee_estimated> take, turn& current) {
    ask(msg::estimate_fee{to::http, next_.take(), node, blocks}, std::move(take), {}, current);
  }
  void describe(node_id node, taker<msg::policy_described> take, turn& current) {
    ask(msg::describe_policy{to::http, next_.take(), node}, std::move(take), {}, current);
  }
  void measure(node_id node, bool whole, taker<msg::mempool_measured> take, turn& current) {
    ask(msg::measure_mempool{to::http, next_.take(), node, whole}, std::move(take),
        {.failure = "the mempool was not measured in time"}, current);
  }

  template <class Answer>
  void finish(const Answer& answer, turn& current) {
    if (const auto found = std::get<awaited<Answer>>(awaited_).extract(answer.request))
      found.mapped()(answer, current);
  }

private:
  template <class Answer>
  using awaited = std::map<request_id, taker<Answer>>;

  template <class Question, class Answer>
  void ask(const Question& question, taker<Answer> take, Answer if_silent, turn& current) {
    if_silent.request = question.request;
    std::get<awaited<Answer>>(awaited_).emplace(question.request, std::move(take));
    current.send(to::fees, question);
    later_->after(
        verdict_patience, [this, if_silent](turn& then) { finish(if_silent, then); }, current);
  }

  timers* later_;
  request_id next_ = request_id::first();
  std::tuple<awaited<msg::fee_estimated>, awaited<msg::policy_described>,
             awaited<msg::mempool_measured>>
      awaited_;
};

}  // namespace dovetail::http
