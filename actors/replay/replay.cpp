#include "actors/replay/replay.hpp"

#include "actors/shell/setting.hpp"
#include "messages/trace/encoding.hpp"

namespace dovetail {

void trace_names::learn(const trace_record& record) {
  if (record.actor.kind != actor_kind::supervisor) return;
  if (const auto* started = record.received.as<msg::start>()) nodes_ = started->nodes;
  if (const auto* added = record.received.as<msg::node_added>()) nodes_.push_back(added->node);
}

std::optional<replay_difference> replay::step(const trace_record& record) {
  ++records_;
  names_.learn(record);
  const message& input = record.received;
  auto& logic = actors_[record.actor];
  if (input.as<msg::start>() != nullptr && row_of(record.actor.kind).role == actor_role::deciding) {
    logic = make_logic({record.actor, plan_, {}});
  }
  if (input.as<msg::crash>() != nullptr) logic.reset();
  if (!logic || input.as<msg::inspect>() != nullptr) return std::nullopt;

  ++replayed_;
  turn current{record.actor, record.time};
  try {
    logic->receive(input, current);
  } catch (const std::exception& problem) {
    logic.reset();
    current = failed_turn(current, problem);
  }
  const auto differing = std::ranges::mismatch(record.sent, current.sent(), trace::same_in_trace);
  if (differing.in1 == record.sent.end() && differing.in2 == current.sent().end()) {
    return std::nullopt;
  }
  const auto index = static_cast<std::size_t>(differing.in1 - record.sent.begin());
  return replay_difference{records_,
                           record.time,
                           names_(record.actor),
                           {{"from", names_(record.from)},
                            {"type", message_name(input.type())},
                            {"fields", message_to_json(input)}},
                           describe(record.sent, index),
                           describe(current.sent(), index)};
}

nlohmann::json replay::describe(const std::vector<outgoing>& sent, std::size_t index) const {
  if (index >= sent.size()) return nullptr;
  return {{"to", names_(sent[index].to)},
          {"delay_ms", to_json(sent[index].delay)},
          {"type", message_name(sent[index].body.type())},
          {"fields", message_to_json(sent[index].body)}};
}

nlohmann::json replay::states() const {
  auto states = nlohmann::json::object();
  for (const auto& [who, logic] : actors_) {
    if (logic) states[names_(who)] = logic->state();
  }
  return states;
}

}  // namespace dovetail
