#include "actors/node_connection/peer_session.hpp"

#include <ctime>

#include "messages/chain/text.hpp"

namespace dovetail {

peer_session::peer_session(node_spec node, session_id id, const session_terms& terms,
                           socket_port& socket, instant now)
    : node_{std::move(node)},
      id_{id},
      terms_{terms},
      socket_{&socket},
      frames_{node_.network},
      opened_{now},
      last_bytes_{now},
      window_{now} {
  // Claiming a height would make nodes below it stop announcing blocks.
  send("version", p2p::encode_version({.timestamp = std::time(nullptr),
                                       .nonce = id.value,
                                       .user_agent = user_agent_for(node_),
                                       .relay = terms.relay}));
  for (int read = 0; read < reads_ahead; ++read) socket_->read_more();
}

void peer_session::send(std::string_view command, byte_view payload) {
  socket_->write(p2p::encode_frame(node_.network.magic, command, payload));
}

bytes peer_session::getdata_frame(std::span<const p2p::inventory> items) const {
  return p2p::encode_frame(node_.network.magic, "getdata", p2p::encode_inventory(items));
}

std::uint64_t peer_session::send_then_ping(bytes frames, barrier::after what, instant now,
                                           request_id request) {
  const std::uint64_t nonce = next_nonce_++;
  barriers_.push_back({what, nonce, now, barriers_.empty(), request});
  byte_writer{frames}.raw(p2p::encode_frame(node_.network.magic, "ping", p2p::encode_ping(nonce)));
  socket_->write(std::move(frames));
  return nonce;
}

peer_session::barrier* peer_session::first_barrier(barrier::after what) {
  const auto found = std::ranges::find(barriers_, what, &barrier::what);
  return found == barriers_.end() ? nullptr : &*found;
}

void peer_session::handle(const msg::get_headers& question, turn& current) {
  send_then_ping(p2p::encode_frame(
                     node_.network.magic, "getheaders",
                     p2p::encode_getheaders({question.locator, question.only.value_or(hash256{})})),
                 barrier::after::headers, current.now());
}

void peer_session::handle(const msg::request_blocks& request, turn& current) {
  const auto type = p2p::block_inv_type(node_.network.family, version_->services);
  std::vector<p2p::inventory> items;
  items.reserve(request.requests.size());
  for (const auto& wanted : request.requests) items.push_back({type, wanted.block.hash});
  const auto nonce = send_then_ping(getdata_frame(items), barrier::after::blocks, current.now());
  for (const auto& wanted : request.requests) pending_.push_back({wanted, nonce});
}

void peer_session::handle(const msg::probe_node& /*probe*/, turn& current) {
  for (auto& waiting : pending_) waiting.request.reserved = 0;
  send_then_ping({}, barrier::after::nothing, current.now());
}

void peer_session::handle(const msg::query_mempool& query, turn& current) {
  if (query.list) ask_for_listing(current.now());
  std::vector<p2p::inventory> items;
  items.reserve(query.txids.size());
  for (const hash256& txid : query.txids) {
    items.push_back({p2p::tx_inv_type(node_.network.family), txid});
  }
  send_then_ping(items.empty() ? bytes{} : getdata_frame(items), barrier::after::transactions,
                 current.now(), query.request);
  barriers_.back().follows_listing = query.list;
}

// The ping ahead of it keeps announcements that are already under way from passing for the list.
void peer_session::ask_for_listing(instant now) {
  send_then_ping({}, barrier::after::nothing, now);
  barriers_.back().alone = false;
  send("mempool");
}

void peer_session::try_listing(instant now) {
  ask_for_listing(now);
  send_then_ping({}, barrier::after::nothing, now);
  barriers_.back().follows_listing = true;
  barriers_.back().alone = false;
}

void peer_session::handle(const msg::socket_data& data, turn& current) {
  bytes_received_ += data.size;
  last_bytes_ = current.now();
  input_.push_back(data);
  consume(current);
  if (frames_.in_block() && current.now() >= next_progress_) {
    next_progress_ = current.now() + progress_interval;
    current.send(to::scheduler, msg::block_progress{node_.id});
  }
}

void peer_session::handle(const msg::block_verdict& verdict, turn& current) {
  if (!std::exchange(awaiting_verdict_, false)) return;
  verdict.admitted ? frames_.keep_block() : frames_.discard_block();
  consume(current);
}

void peer_session::consume(turn& current) {
  while (!input_.empty() && !awaiting_verdict_) {
    const auto size = static_cast<std::size_t>(input_.front().size);
    auto unread = byte_view{input_.front().data.value.get(), size}.subspan(input_used_);
    const auto event = frames_.read(unread);
    input_used_ = size - unread.size();
    switch (event) {
      case frame_reader::event::need_bytes:
        input_.pop_front();
        input_used_ = 0;
        socket_->read_more();
        break;
      case frame_reader::event::message:
        on_message(current);
        break;
      case frame_reader::event::block_begun:
        begin_block(current);
        break;
      case frame_reader::event::block:
        incoming_.raw = std::make_shared<const bytes>(std::move(frames_.payload()));
        arrived_.push_back(std::exchange(incoming_, {}));
        break;
    }
  }
  flush(current);
}

void peer_session::flush(turn& current) {
  if (!arrived_.empty()) {
    current.send(to::block_buffer, msg::blocks_arrived{node_.id, id_, std::exchange(arrived_, {})});
  }
  if (std::exchange(block_announced_, false) && is_first()) {
    current.send(to::chain_tracker, msg::block_announced{node_.id});
  }
}

void peer_session::begin_block(turn& current) {
  if (!greeted_) throw decode_error{"it sent a block before the handshake"};
  const std::int64_t size = frames_.header().payload_bytes;
  incoming_ = {{-1, block_hash(frames_.payload())},
               block_header::parse(frames_.payload()).previous,
               size,
               frames_.header().checksum};
  const auto asked = std::ranges::find_if(pending_, [&](const pending_block& waiting) {
    return waiting.request.block.hash == incoming_.block.hash;
  });
  if (asked != pending_.end()) {
    const msg::block_request request = asked->request;
    pending_.erase(asked);
    incoming_.block = request.block;
    if (size <= request.reserved + unasked_bytes_max) {
      frames_.keep_block();
      return;
    }
  }
  flush(current);
  awaiting_verdict_ = true;
  current.send(to::block_buffer, msg::block_offered{node_.id, id_, incoming_.block.hash, size});
}

void peer_session::on_message(turn& current) {
  const std::string& command = frames_.header().command;
  const byte_view payload = frames_.payload();
  try {
    if (command == "ping") {
      send("pong", payload.first(std::min<std::size_t>(payload.size(), 8)));
    } else if (!greeted_) {
      if (command == "version" && !version_) {
        version_ = p2p::decode_version(payload);
        send("verack");
      }
      acknowledged_ |= command == "verack";
      if (version_ && acknowledged_) greet(current);
    } else if (command == "pong") {
      on_pong(p2p::decode_ping(payload), current);
    } else if (command == "headers") {
      on_headers(payload, current);
    } else if (command == "inv") {
      on_inventory(payload, current);
    } else if (command == "tx") {
      on_transaction(current);
    } else {
      on_advice(command, payload, current);
    }
  } catch (const decode_error& problem) {
    throw decode_error{fmt::format("its {} message is refused: {}", command, problem.what())};
  }
}

bool peer_session::is_pruned() const {
  const std::uint64_t services = version_->services;
  return node_.pruned || ((services & p2p::service::network_limited) != 0 &&
                          (services & p2p::service::network) == 0);
}

void peer_session::greet(turn& current) {
  greeted_ = true;
  if (!is_first()) return;
  allows_listing_ = terms_.trusts_bloom_bit && has_bloom_bit();
  const bool pruned = is_pruned();
  const node_greeting greeting{node_.id, printable(version_->user_agent), version_->protocol};
  current.info("{}: connected to {} on {}, at height {}{}", node_.name, greeting.user_agent,
               node_.network.name, version_->start_height, pruned ? ", pruned" : "");
  current.send(to::chain_tracker,
               msg::node_connected{.greeting = greeting,
                                   .session = id_,
                                   .announced_height = version_->start_height,
                                   .pruned = pruned,
                                   .may_hold_more = pruned && !node_.pruned,
                                   .listing_session = allows_listing_ ? id_ : session_id{},
                                   .latency = current.now() - opened_,
                                   .hung_up_at = terms_.hung_up_at});
}

void peer_session::pass_barrier(const barrier& passed, turn& current) {
  using after = barrier::after;
  allows_listing_ |= passed.follows_listing;
  if (passed.follows_listing && passed.what != after::probe)
    listed_at_once_ = passed.saw_announcement;
  if (passed.what == after::headers) {
    current.send(to::chain_tracker, msg::headers_received{node_.id, id_, false});
  } else if (passed.what == after::transactions) {
    transaction_bytes_ = 0;
    current.send(to::mempool_tracker,
                 msg::mempool_answer{.node = node_.id,
                                     .request = passed.request,
                                     .last = true,
                                     .transactions = std::exchange(transactions_, {})});
  } else if (passed.what == after::broadcast) {
    current.send(to::broadcaster, msg::broadcast_answered{passed.request, msg::node_word::silent});
  } else if (passed.what == after::probe) {
    finish_probe(passed);
  } else if (passed.what == after::double_spends) {
    std::erase_if(double_spends_awaited_,
                  [&](const auto& awaited) { return awaited.second <= passed.nonce; });
  } else if (passed.what == after::nothing && passed.alone && is_first()) {
    current.send(to::scheduler, msg::latency_measured{node_.id, current.now() - passed.sent});
  }
}

void peer_session::on_pong(std::uint64_t nonce, turn& current) {
  if (nonce >= next_nonce_) return;
  if (is_first() && !std::exchange(knows_terms_, true)) tell_terms(current);
  for (; !barriers_.empty() && barriers_.front().nonce <= nonce; barriers_.pop_front())
    pass_barrier(barriers_.front(), current);
  msg::blocks_withheld withheld{.node = node_.id, .session = terms_.first, .risky = !is_first()};
  for (; !pending_.empty() && pending_.front().barrier <= nonce; pending_.pop_front()) {
    withheld.hashes.push_back(pending_.front().request.block.hash);
  }
  if (!withheld.hashes.empty()) current.send(to::scheduler, std::move(withheld));
}

void peer_session::on_headers(byte_view payload, turn& current) {
  auto headers = p2p::decode_headers(payload);
  barrier* question = first_barrier(barrier::after::headers);
  if (question == nullptr) {
    block_announced_ |= !headers.empty();
    return;
  }
  msg::headers_received answer{node_.id, id_, true};
  answer.hashes.reserve(headers.size());
  for (const block_header& header : headers) {
    if (answer.hashes.empty()) {
      answer.previous = header.previous;
    } else if (header.previous != answer.hashes.back()) {
      throw decode_error{"the headers do not link to each other"};
    }
    answer.hashes.push_back(header.hash());
    answer.last_time = header.timestamp;
  }
  question->what = barrier::after::nothing;
  question->alone &= headers.size() <= 1;
  answer.headers.value = std::make_shared<const std::vector<block_header>>(std::move(headers));
  current.send(to::chain_tracker, std::move(answer));
}

void peer_session::on_inventory(byte_view payload, turn& current) {
  const auto items = p2p::decode_inventory(payload);
  const auto count = [](std::int64_t& total, std::int64_t more, std::int64_t most, const char* of) {
    total += more;
    if (total <= most) return;
    throw decode_error{
        fmt::format("a flood of more than {} {} in {} s", most, of, trickle_window / 1s)};
  };
  count(window_.announcements, std::ssize(items), announcements_per_window_max, "announcements");
  count(window_.block_announcements, std::ranges::count_if(items, &p2p::inventory::is_block),
        block_announcements_per_window_max, "block announcements");
  msg::transactions_announced announced{.node = node_.id, .on_second_connection = !is_first()};
  for (const auto& item : items) {
    block_announced_ |= item.is_block();
    if (!item.is_tx()) continue;
    announced.txids.push_back(item.hash);
    has_repeated_ |= item.hash == last_announced_;
    if (relays().note_announcement(item.hash))
      current.send(to::broadcaster, msg::broadcast_announced{node_.id, item.hash});
  }
  fetch_double_spends(items, current.now());
  if (announced.txids.empty()) return;
  last_announced_ = announced.txids.back();
  if (!barriers_.empty()) barriers_.front().saw_announcement = true;
  if (is_first() || allows_listing_) current.send(to::mempool_tracker, std::move(announced));
}

void peer_session::on_transaction(turn& current) {
  const bool is_probed = !barriers_.empty() && barriers_.front().what == barrier::after::probe;
  barrier* question = is_probed ? &barriers_.front() : first_barrier(barrier::after::transactions);
  if (question == nullptr) return;
  auto raw = std::make_shared<const bytes>(std::move(frames_.payload()));
  const transaction_view transaction{*raw};
  if (transaction.is_mweb_only()) return;
  if (is_probed) {
    if (transaction.txid() == question->txid) question->served = std::move(raw);
    return;
  }
  transaction_bytes_ += std::ssize(*raw);
  transactions_.push_back({transaction.txid(), std::move(raw)});
  if (transaction_bytes_ < answer_bytes_max) return;
  transaction_bytes_ = 0;
  current.send(to::mempool_tracker,
               msg::mempool_answer{.node = node_.id,
                                   .request = question->request,
                                   .last = false,
                                   .transactions = std::exchange(transactions_, {})});
}

// Input that waits for the buffer's verdict holds the node back, which is not its silence.
duration peer_session::silence(instant now) const {
  if (barriers_.empty() || awaiting_verdict_) return {};
  return now - std::max(last_bytes_, barriers_.front().sent);
}

void peer_session::check_deadlines(instant now) {
  listed_since_tick_ = false;
  list_broadcasts(now);
  if (!greeted_ && now - opened_ >= handshake_timeout) {
    throw decode_error{fmt::format(
        "no handshake within {} s: check that the node is responsive, that it is on {} and that "
        "the port is its P2P port (usually {})",
        handshake_timeout / 1s, node_.network.name, node_.network.default_port)};
  }
  if (now - last_bytes_ >= silence_timeout) throw decode_error{"it has been silent for 5 minutes"};
  if (now - window_.began < trickle_window) return;
  if (window_.messages_before == frames_.messages() && !awaiting_verdict_ &&
      bytes_received_ - window_.bytes_before < trickle_bytes) {
    throw decode_error{fmt::format("a message trickled in at under {} bytes in {} s", trickle_bytes,
                                   trickle_window / 1s)};
  }
  window_ = {now, bytes_received_};
  if (frames_.in_message()) window_.messages_before = frames_.messages();
}

// A node answers in order, so whatever it objected to is the first thing that it left unanswered.
risky_request peer_session::suspect() const {
  using kind = risky_request::kind;
  if (frames_.in_message() || !input_.empty()) return {};
  for (const barrier& waiting : barriers_) {
    if (waiting.follows_listing) return {kind::listing};
    if (waiting.what == barrier::after::broadcast) return {kind::broadcast};
    if (pending_.empty() || pending_.front().barrier != waiting.nonce) continue;
    const auto height_of = [](const pending_block& owed) { return owed.request.block.height; };
    return {kind::blocks, height_of(*std::ranges::min_element(pending_, {}, height_of))};
  }
  return {};
}

std::vector<hash256> peer_session::blocks_owed() const {
  std::vector<hash256> hashes;
  const bool is_arriving = awaiting_verdict_ || frames_.in_block();
  if (is_arriving) hashes.push_back(incoming_.block.hash);
  for (const pending_block& owed : pending_) hashes.push_back(owed.request.block.hash);
  return hashes;
}

void peer_session::describe(nlohmann::json& state) const {
  state["user_agent"] = version_ ? printable(version_->user_agent) : "";
  state["bytes_received"] = bytes_received_;
  state["pending_downloads"] = pending_.size();
  state["unanswered_pings"] = barriers_.size();
  state["malformed_messages_dropped"] = dropped_messages_;
}

}  // namespace dovetail
