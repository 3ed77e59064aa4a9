#include "actors/replay/replay.hpp"

#include "actors/shell/setting.hpp"

namespace dovetail {

void trace_names::learn(const trace::stored_record& record) {
  const std::string& type = record.received.type;
  if (record.actor != to::supervisor || (type != "start" && type != "node_added")) return;
  const message news = trace::to_message(record.received).value();
  if (const auto* started = news.as<msg::start>()) nodes_ = started->nodes;
  if (const auto* added = news.as<msg::node_added>()) nodes_.push_back(added->node);
}

std::optional<replay_difference> replay::step(const trace::stored_record& record) {
  ++records_;
  names_.learn(record);
  if (row_of(record.actor.kind).role != actor_role::deciding) return std::nullopt;
  const std::string& type = record.received.type;
  auto& logic = actors_[record.actor];
  if (type == "start") logic = make_logic({record.actor, plan_, {}});
  if (type == "crash") logic.reset();
  if (!logic || type == "inspect") return std::nullopt;

  ++replayed_;
  turn current{record.actor, record.time};
  try {
    const auto input = trace::to_message(record.received);
    if (!input) throw std::runtime_error{"this program has no message called " + type};
    logic->receive(*input, current);
  } catch (const std::exception& problem) {
    logic.reset();
    current = failed_turn(current, problem);
  }

  const auto [recorded, sent] = std::ranges::mismatch(record.sent, current.sent(), trace::matches);
  if (recorded == record.sent.end() && sent == current.sent().end()) return std::nullopt;
  replay_difference difference{
      records_,
      record.time,
      names_(record.actor),
      {{"from", names_(record.from)}, {"type", type}, {"fields", record.received.fields}}};
  if (recorded != record.sent.end()) {
    difference.recorded = describe(recorded->to, recorded->delay, recorded->body);
  }
  if (sent != current.sent().end()) {
    difference.replayed = describe(sent->to, sent->delay,
                                   {message_name(sent->body.type()), message_to_json(sent->body)});
  }
  return difference;
}

nlohmann::json replay::describe(actor_id to, duration delay,
                                const trace::stored_message& body) const {
  return {{"to", names_(to)},
          {"delay_ms", to_json(delay)},
          {"type", body.type},
          {"fields", body.fields}};
}

nlohmann::json replay::states() const {
  auto states = nlohmann::json::object();
  for (const auto& [who, logic] : actors_) {
    if (logic) states[names_(who)] = logic->state();
  }
  return states;
}

}  // namespace dovetail
