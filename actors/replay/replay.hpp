#pragma once

#include <map>

#include "actors/shell/logic.hpp"
#include "actors/shell/run_plan.hpp"
#include "messages/trace/file.hpp"

namespace dovetail {

/// The actors' names, learnt from a trace as it is read.
class trace_names {
public:
  void learn(const trace::stored_record& record);
  std::string operator()(actor_id who) const { return actor_name(who, nodes_); }

private:
  std::vector<node_spec> nodes_;
};

/// Where a replayed actor first departs from its recording.
struct replay_difference {
  /// The record's number, from 1.
  std::int64_t record = 0;
  instant time{};
  std::string actor;
  nlohmann::json received;
  /// The first sent message that differs; null on the side that sent no more.
  nlohmann::json recorded;
  nlohmann::json replayed;
};

/// Feeds the deciding actors their recorded inputs, at the recorded times, and compares what they
/// send. The edges are not run: what they said is in the records of those who heard it.
class replay {
public:
  explicit replay(run_plan plan) : plan_{std::move(plan)} {}

  std::optional<replay_difference> step(const trace::stored_record& record);

  std::int64_t records() const { return records_; }
  std::int64_t replayed() const { return replayed_; }
  /// Each running decider's state, by name.
  nlohmann::json states() const;

private:
  nlohmann::json describe(actor_id to, duration delay, const trace::stored_message& body) const;

  run_plan plan_;
  trace_names names_;
  std::map<actor_id, std::unique_ptr<actor_logic>> actors_;
  std::int64_t records_ = 0;
  std::int64_t replayed_ = 0;
};

}  // namespace dovetail
