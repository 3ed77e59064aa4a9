#include "actors/electrum/client_reads.hpp"

#include "storage/electrum/answers.hpp"

namespace dovetail::electrum {

struct client_reads::reading {
  struct no_room {};

  void operator()(const serve::read_attempt& attempt) {
    try {
      make_room(0);
      json_text out = start_result(asked->id);
      is_watched
          ? write_with_status(*attempt.chain, out)
          : write_answer(*attempt.chain, *asked, out, std::bind_front(&reading::make_room, this));
      // An answer that has been read is not thrown away just to be read again.
      is_next = true;
      make_room(out.size());
      message = (out << "}").take();
    } catch (const no_room&) {
      lacks_room = true;
    } catch (const parents_missing& missing) {
      missing_parents = missing.txids;
    } catch (const failure& refusal) {
      fault = refusal;
    }
  }

  /// The status is read with the history, to learn whether it is the one that the client was told.
  void write_with_status(served_chain& chain, json_text& out) {
    script_history script{chain, asked->hash};
    const bool wants_history = asked->method->action == action::history;
    if (wants_history)
      write_history(chain, script, *asked, out, std::bind_front(&reading::make_room, this));
    status = script.status(memo).text;
    if (!wants_history) out << status;
  }

  void make_room(std::size_t bytes) {
    const std::size_t more = bytes - std::min(bytes, room.size());
    if (!is_next && room.source()->bytes + more > limits::unsent_bytes) throw no_room{};
    if (bytes > limits::short_answer_bytes && !room.grow(more)) throw no_room{};
  }

  request_ptr asked;
  net::lease room;
  /// No earlier line of its connection was waiting.
  bool is_next = false;
  std::uint64_t commits_before = 0;
  /// Its client subscribes to the script.
  bool is_watched = false;
  std::shared_ptr<const status_memo> memo;

  std::string message;
  std::string status;
  std::optional<failure> fault;
  bool lacks_room = false;
  std::optional<std::vector<hash256>> missing_parents;
};

void client_reads::add(session& client, const request_ptr& asked) {
  backlogs_[client.id].held.emplace(asked->serial, held_read{asked});
  resume(client);
}

void client_reads::resume(session& client) {
  const auto found = backlogs_.find(client.id);
  if (found == backlogs_.end()) return;
  auto& [held, under_way] = found->second;
  while (!held.empty() && under_way < limits::reads_under_way && !client.out.is_stuck()) {
    held_read& first = held.begin()->second;
    if (first.awaits_its_turn && !client.out.is_next(*first.asked->line)) break;
    ++under_way;
    submit(client, std::move(first.asked));
    held.erase(held.begin());
  }
}

void client_reads::submit(const session& client, request_ptr asked) {
  const action wanted = asked->method->action;
  const bool is_whole_history =
      wanted == action::history && asked->height.value_or(0) == 0 && !asked->to_height;
  const watch* watched = is_whole_history || wanted == action::status
                             ? subscriptions_.watch_of(client.id, asked->hash)
                             : nullptr;
  const bool is_next = client.out.is_next(*asked->line);
  desk_.submit(reads_of(client),
               reading{std::move(asked), net::lease{client.out.bytes()}, is_next, commits_,
                       watched != nullptr, watched != nullptr ? watched->last.memo : nullptr},
               [this](reading& read, const serve::read_end& end, turn& current) {
                 finish(read, end, current);
               });
}

void client_reads::finish(reading& read, const serve::read_end& end, turn& current) {
  const open_request& asked = *read.asked;
  const instant now = current.now();
  session* client = clients_.find(asked.line->client);
  if (client == nullptr)
    return clients_.refuse(asked, {error_code::unavailable, "the client has left"}, now);
  backlog& own = backlogs_.at(client->id);
  --own.under_way;
  if (read.message.empty()) read.room = {};
  if (end.failure || read.fault) {
    clients_.refuse(asked, end.failure ? failure_of(*end.failure) : *read.fault, now);
  } else if (read.lacks_room && read.is_next) {
    clients_.refuse_for_room(asked, now);
  } else if (read.lacks_room) {
    own.held.emplace(asked.serial, held_read{read.asked, true});
  } else if (read.missing_parents) {
    await_parents(read, current);
  } else {
    if (read.is_watched) subscriptions_.history_sent(client->id, asked.hash, read.status);
    clients_.answer_with(asked, std::move(read.message), std::move(read.room), now);
  }
  resume(*client);
}

void client_reads::await_parents(const reading& read, turn& current) {
  if (current.now() >= read.asked->line->arrived + limits::parent_time) {
    const failure why{error_code::unavailable,
                      "the fee of an unconfirmed transaction is not known, since the node has not "
                      "given the server its parent: try again"};
    return clients_.refuse(*read.asked, why, current.now());
  }
  // A node announces a transaction only once, so an older parent has to be asked for.
  current.send(to::mempool_tracker,
               msg::transactions_announced{desk_.terms().node, *read.missing_parents});
  if (read.commits_before == commits_) return awaiting_parents_.push_back(read.asked);
  add(*clients_.find(read.asked->line->client), read.asked);
}

void client_reads::look_for_parents_again() {
  ++commits_;
  for (const request_ptr& asked : std::exchange(awaiting_parents_, {}))
    add(*clients_.find(asked->line->client), asked);
}

void client_reads::forget(client_id client, instant now) {
  const failure why{error_code::unavailable, "the client has left"};
  if (const auto gone = backlogs_.extract(client)) {
    for (const auto& [serial, each] : gone.mapped().held) clients_.refuse(*each.asked, why, now);
  }
  std::erase_if(awaiting_parents_, [&](const request_ptr& asked) {
    if (asked->line->client == client) clients_.refuse(*asked, why, now);
    return asked->line->client == client;
  });
}

}  // namespace dovetail::electrum
