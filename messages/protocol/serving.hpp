// Clients, their queries, and the changes that they wait for.
#pragma once

#include "messages/interest.hpp"
#include "messages/protocol/common.hpp"

namespace dovetail::net {
struct event;
}

namespace dovetail::serve {
struct read_task;
}

namespace dovetail::msg {

/// Something that a client of the actor's listener did.
struct client_event {
  opaque<const net::event> event;
  /// For an actor that has several.
  std::int32_t listener = 0;
};
DOVETAIL_FIELDS(client_event, event, listener)

/// From the read pool: reads that have ended, with their results.
struct read_finished {
  std::uint64_t desk = 0;
  /// That desk takes them out.
  opaque<std::vector<serve::read_task>> tasks;
};
DOVETAIL_FIELDS(read_finished, desk, tasks)

/// Has the publisher start, or stop, telling `who` of each commit.
struct watch_store {
  actor_id who;
  bool watching = true;
};
DOVETAIL_FIELDS(watch_store, who, watching)

/// A new watcher first gets one in which everything has changed.
struct store_changed {
  opaque<const commit_summary> summary;
  opaque<const commit_effect> effect;
};
DOVETAIL_FIELDS(store_changed, summary, effect)

struct method_use {
  std::string method;
  std::uint64_t requests = 0;
  std::uint64_t errors = 0;
  /// From their arrival to their answers.
  duration time{};
};

/// Of one network's Electrum server.
struct electrum_load {
  std::string network;
  std::size_t connections = 0;
  std::size_t subscriptions = 0;
  std::size_t unanswered = 0;
  std::uint64_t notifications = 0;
  /// Those that have been called.
  std::vector<method_use> methods;
  /// In seconds since 1970; 0 without TLS.
  std::int64_t certificate_expiry = 0;
};

struct electrum_report {
  opaque<const std::vector<electrum_load>> servers;
};
DOVETAIL_FIELDS(electrum_report, servers)

/// An actor's own timer, for one thing that waits.
struct retry_due {
  request_id request;
};
DOVETAIL_FIELDS(retry_due, request)

}  // namespace dovetail::msg
