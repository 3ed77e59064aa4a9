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
/// interface does not compile.
template <class Interface, class Logic>
void dispatch(Logic& logic, const message& body, turn& current) {
  if (!body.visit<Interface>([&](const auto& typed) { logic.handle(typed, current); })) {
    throw std::logic_error{"unexpected message " + message_name(body.type())};
  }
}

}  // namespace dovetail
