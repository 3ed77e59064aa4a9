#include "actors/node_connection/second_link.hpp"

#include "actors/node_connection/hints.hpp"

namespace dovetail {
namespace {

bool is_local(const std::string& host) {
  return host == "localhost" || host == "::1" || host.starts_with("127.");
}

}  // namespace

void second_link::begin(peer_session& first) {
  if (std::exchange(first_, &first) != nullptr) return;
  // The node may have been restarted with other settings.
  listing_ = listing::unasked;
}

void second_link::end(turn& current) {
  // A node may drop a whole address for one request, and the first connection may hear of it first.
  const risky_request request = peer_ && peer_->greeted() ? peer_->suspect() : risky_request{};
  blame(request, current);
  blocks_.clear();
  if (session_) {
    close(request.what == risky_request::kind::blocks ? msg::withholding::hung_up
                                                      : msg::withholding::interrupted,
          current);
  }
  for (const auto& lost : std::exchange(broadcasts_, {})) {
    current.send(to::broadcaster,
                 msg::broadcast_answered{lost.request, msg::node_word::hung_up,
                                         "the connection ended before the node had dealt with it"});
  }
  first_ = nullptr;
}

// A refused listing is tried again only if the node has the bloom bit. The cause is then its upload
// target, which is renewed daily, whereas a missing permission lasts until it restarts.
bool second_link::listing_due(instant now) const {
  const bool may_ask =
      listing_ == listing::unasked || (listing_ == listing::refused && first_->has_bloom_bit());
  return !first_->allows_listing() && may_ask && listing_pause_.is_over(now);
}

void second_link::pursue(turn& current) {
  if (first_ == nullptr) return;
  if (peer_ && peer_->greeted()) return send_waiting(current);
  if (session_ || (blocks_.empty() && broadcasts_.empty() && !listing_due(current.now()))) return;
  if (!refusal_pause_.is_over(current.now())) return do_without(current);
  if (current.now() >= next_dial_) dial(current);
}

void second_link::dial(turn& current) {
  if (!is_local(node_->host) && !std::exchange(warned_of_address_, true)) {
    current.warn(
        "{}: opening a second connection, for requests that the node may hang up for. As it is not "
        "local, it may then drop the first too, unless Dovetail has its noban permission",
        node_->name);
  }
  session_ = sessions_->take();
  dialled_ = current.now();
  socket_->dial(session_, node_->host, node_->port);
}

void second_link::opened(turn& current) {
  peer_.emplace(
      *node_, session_,
      session_terms{
          .first = first_->id(), .relay = !first_->allows_listing(), .relays = &first_->relays()},
      *socket_, current.now());
}

void second_link::send_waiting(turn& current) {
  refusal_pause_.reset();
  if (listing_due(current.now())) {
    peer_->try_listing(current.now());
    listing_ = listing::asked;
  } else if (listing_ == listing::asked && peer_->allows_listing()) {
    listing_ = listing::allowed;
    listing_pause_.reset();
    current.send(to::chain_tracker, msg::listing_moved{node_->id, first_->id(), session_});
  }
  if (!blocks_.empty()) {
    peer_->handle(msg::request_blocks{session_, std::exchange(blocks_, {})}, current);
  }
  for (; broadcasts_sent_ > peer_->unanswered_broadcasts(); --broadcasts_sent_)
    broadcasts_.pop_front();
  for (; broadcasts_sent_ < broadcasts_.size(); ++broadcasts_sent_) {
    peer_->broadcast(broadcasts_[broadcasts_sent_], current.now());
  }
}

void second_link::do_without(turn& current) {
  std::vector<hash256> hashes;
  for (const auto& unsent : std::exchange(blocks_, {})) hashes.push_back(unsent.block.hash);
  report_withheld(std::move(hashes), msg::withholding::unasked, current);
  for (const auto& waiting : std::exchange(broadcasts_, {}))
    first_->broadcast(waiting, current.now());
}

void second_link::request(const msg::request_blocks& blocks) {
  blocks_.insert(blocks_.end(), blocks.requests.begin(), blocks.requests.end());
}

void second_link::broadcast(const msg::broadcast_transaction& transaction, turn& current) {
  const auto decline = [&](const std::string& why) {
    current.send(to::broadcaster,
                 msg::broadcast_answered{transaction.request, msg::node_word::unsent, why});
  };
  std::size_t waiting_bytes = transaction.raw->size();
  for (const auto& each : broadcasts_) waiting_bytes += each.raw->size();
  const instant* punished_until = punished_.find(sha256d(*transaction.raw));
  if (punished_until != nullptr && current.now() < *punished_until) {
    decline(first_->takes_transactions()
                ? "the node hung up on it less than a minute ago"
                : fmt::format("the node hung up on it before, as {}", blocks_only_hint));
  } else if (broadcasts_.size() >= broadcasts_waiting_max || waiting_bytes > waiting_bytes_max) {
    decline("too many transactions are waiting for the node");
  } else {
    broadcasts_.push_back(transaction);
  }
}

void second_link::check_deadlines(turn& current) {
  if (!peer_) {
    if (session_ && current.now() - dialled_ >= dial_timeout) hang_up("no answer", current);
    return;
  }
  try {
    if (peer_->silent(current.now())) throw decode_error{"it does not answer"};
    peer_->check_deadlines(current.now());
  } catch (const decode_error& problem) {
    hang_up(problem.what(), current);
  }
}

void second_link::closed_by_node(const std::string& reason, turn& current) {
  const risky_request request = peer_ && peer_->greeted() ? peer_->suspect() : risky_request{};
  if (request.what == risky_request::kind::none) return hang_up(reason, current);
  const std::string hint = hang_up_hint(*peer_, reason);
  if (std::exchange(last_problem_, hint) != hint) {
    current.warn("{}, on a second connection: {}", node_->name, hint);
  }
  blame(request, current);
  close(request.what == risky_request::kind::blocks ? msg::withholding::hung_up
                                                    : msg::withholding::interrupted,
        current);
}

void second_link::blame(const risky_request& request, turn& current) {
  if (request.what == risky_request::kind::listing) {
    listing_pause_.begin(current.now());
    if (has_listed()) current.send(to::chain_tracker, msg::listing_moved{node_->id, first_->id()});
    listing_ = listing::refused;
  } else if (request.what == risky_request::kind::broadcast) {
    punished_.assign(sha256d(*broadcasts_.front().raw), current.now() + pause_min);
    current.send(
        to::broadcaster,
        msg::broadcast_answered{broadcasts_.front().request, msg::node_word::hung_up,
                                "the node hung up on it: " + broadcast_hang_up_cause(*peer_)});
    broadcasts_.pop_front();
  }
}

void second_link::hang_up(const std::string& reason, turn& current) {
  if (!peer_ || !peer_->greeted()) {
    refusal_pause_.begin(current.now());
    const auto problem = fmt::format(
        "it refuses a second connection ({}), so broadcasts use the first and requests that it "
        "may hang up for are left out: raise its maxconnections, or {}",
        reason, permission_hint("noban"));
    if (std::exchange(last_problem_, problem) != problem)
      current.warn("{}: {}", node_->name, problem);
  } else {
    last_problem_ = reason;
    next_dial_ = current.now() + 1s;
  }
  close(msg::withholding::interrupted, current);
}

void second_link::close(msg::withholding how, turn& current) {
  if (peer_) {
    peer_->flush(current);
    // The buffer may be keeping room for the rest of a block.
    if (peer_->in_message())
      current.send(to::block_buffer, msg::node_disconnected{node_->id, last_problem_});
    report_withheld(peer_->blocks_owed(), how, current);
  }
  if (has_listed()) current.send(to::chain_tracker, msg::listing_moved{node_->id, first_->id()});
  if (listing_ != listing::refused) listing_ = listing::unasked;
  broadcasts_sent_ = 0;
  socket_->close();
  peer_.reset();
  session_ = {};
}

void second_link::report_withheld(std::vector<hash256> hashes, msg::withholding how,
                                  turn& current) const {
  if (hashes.empty()) return;
  current.send(to::scheduler, msg::blocks_withheld{.node = node_->id,
                                                   .session = first_->id(),
                                                   .hashes = std::move(hashes),
                                                   .risky = true,
                                                   .how = how});
}

void second_link::describe(nlohmann::json& state) const {
  state["second_connection"] = peer_ && peer_->greeted();
  state["second_connection_problem"] = last_problem_;
}

}  // namespace dovetail
