#pragma once

#include "actors/shell/logic.hpp"
#include "actors/shell/run_plan.hpp"

namespace dovetail {

/// An actor whose behaviour depends on its messages and their times alone, and so can be
/// replayed. Null for the edges, which touch sockets, the store or other actors' lives.
std::unique_ptr<actor_logic> make_decider(actor_kind kind, const run_plan& plan,
                                          std::function<void(const sync_status&)> on_status = {});

}  // namespace dovetail
