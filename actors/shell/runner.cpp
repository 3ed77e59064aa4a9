#include "actors/shell/runner.hpp"

namespace dovetail {

void actor_runner::receive(actor_id from, const message& body, outside& world) {
  if (dead_) return;
  if (!logic_ && body.as<msg::start>() == nullptr) {
    early_.emplace_back(from, body);
    return;
  }
  take_turn(from, body, world);
  for (const auto& [sender, waiting] : std::exchange(early_, {})) receive(sender, waiting, world);
}

void actor_runner::take_turn(actor_id from, const message& body, outside& world) {
  turn current{self_, world.now()};
  ++handled_;
  try {
    if (!logic_) logic_ = make_();
    if (body.as<msg::crash>() != nullptr) throw std::runtime_error{"told to crash"};
    if (const auto* question = body.as<msg::inspect>()) {
      auto state = std::make_shared<const nlohmann::json>(logic_->state());
      current.send(
          to::admin,
          msg::actor_report{
              question->request, self_, world.mailbox_depth(), handled_, {std::move(state)}});
    } else {
      logic_->receive(body, current);
    }
  } catch (const std::exception& problem) {
    stop();
    current = failed_turn(current, problem);
  }
  world.carry_out({current.now(), self_, from, body, current.take_sent()}, current.log());
}

void actor_runner::stop() {
  dead_ = true;
  logic_.reset();
}

}  // namespace dovetail
