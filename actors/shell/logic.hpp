#pragma once

#include "actors/shell/turn.hpp"

namespace dovetail {

/// An actor without its mailbox. The CAF shell, the simulation and trace replay all drive this.
class actor_logic {
public:
  virtual ~actor_logic() = default;
  /// An exception fails the actor.
  virtual void receive(const message& body, turn& current) = 0;
  /// What `admin inspect` shows.
  virtual nlohmann::json state() const = 0;
};

/// Calls the `handle` overload for the message. An actor that lacks one for any message of its
/// `accepts` list does not compile.
template <class Logic>
void dispatch(Logic& logic, const message& body, turn& current) {
  const auto handle = [&](const auto& typed) { logic.handle(typed, current); };
  if (!body.visit<typename Logic::accepts>(handle)) {
    throw std::logic_error{"unexpected message " + message_name(body.type())};
  }
}

}  // namespace dovetail
