#include "tools/simnode/session.hpp"

#include <fmt/format.h>

#include "messages/p2p/frame.hpp"
#include "tools/simnode/faults.hpp"

namespace dovetail::simnode {
namespace {

constexpr block_height pruned_depth_max = 290;
constexpr std::int64_t historical_age_seconds = std::int64_t{7} * 24 * 60 * 60;
constexpr std::size_t announced_headers_max = 8;

bytes without_witnesses(byte_view raw) {
  auto stripped = block::parse(raw);
  stripped.extension.clear();
  for (auto& tx : stripped.transactions) {
    tx.is_hogex = false;
    for (auto& input : tx.inputs) input.witness.clear();
  }
  return stripped.serialize();
}

}  // namespace

session::session(node& owner, session_id id)
    : node_{owner},
      id_{id},
      outbox_{owner.acts, owner.log, id},
      random_{static_cast<std::uint64_t>(id)} {}

void session::receive(byte_view data, time_point now) {
  if (refused_ || outbox_.closed()) return;
  connection_log& seen = node_.log.by_connection[id_];
  seen.first_heard_at = seen.first_heard_at.value_or(now);
  unread_.insert(unread_.end(), data.begin(), data.end());
  asked_at_ = now;
  byte_view rest = unread_;
  try {
    while (!refused_ && rest.size() >= p2p::frame_header_bytes) {
      if (p2p::frame_magic(rest) != node_.network_.magic) {
        refuse_frame("wrong magic");
        break;
      }
      const auto header = p2p::parse_frame_header(rest);
      if (rest.size() - p2p::frame_header_bytes < header.payload_bytes) break;
      const auto payload = rest.subspan(p2p::frame_header_bytes, header.payload_bytes);
      if (p2p::checksum(payload) != header.checksum) {
        refuse_frame("bad checksum");
        break;
      }
      rest = rest.subspan(p2p::frame_header_bytes + payload.size());
      ++node_.log.received[header.command];
      ++seen.received[header.command];
      handle(header.command, payload);
    }
  } catch (const decode_error& error) {
    refuse(error.what());
  }
  unread_.erase(unread_.begin(), unread_.end() - std::ssize(rest));
  asked_at_.reset();
}

void session::silence() {
  if (closed()) return;
  silenced_ = true;
  outbox_.hang_up();
}

std::optional<time_point> session::next_due() const {
  if (outbox_.closed()) return std::nullopt;
  if (flooding()) return outbox_.now();
  auto due = outbox_.next_due();
  if (!parent_requests_.empty())
    due = std::min(due.value_or(time_point::max()), parent_requests_.front().first);
  if (relay_.empty()) return due;
  const auto relay_due = relay_.back().queued_at
                             ? relay_.front().queued_at.value_or(outbox_.now()) + relay_delay()
                             : outbox_.now();
  return std::min(due.value_or(relay_due), relay_due);
}

void session::read(time_point now, bytes& out, std::size_t bytes_max) {
  for (auto& batch : relay_) batch.queued_at = batch.queued_at.value_or(now);
  while (!relay_.empty() && *relay_.front().queued_at + relay_delay() <= now) {
    send_transaction_invs(relay_.front().txids);
    relay_.pop_front();
  }
  request_parents(now);
  if (flooding()) send("inv", flood_inventory(node_.acts.misbehaves, random_));
  outbox_.read(now, out, bytes_max);
}

bool session::flooding() const {
  return established_ && !outbox_.closed() && outbox_.empty() && is_flood(node_.acts.misbehaves);
}

void session::handle(std::string_view command, byte_view payload) {
  if (command == "version") return on_version(payload);
  if (!peer_) return;
  if (command == "verack") {
    established_ = true;
    send("sendheaders");
    send("sendcmpct", bytes{0, 1, 0, 0, 0, 0, 0, 0, 0});
    send("ping", p2p::encode_ping(random_.next()));
    return send_fee_filter();
  }
  if (!established_) return;
  if (command == "ping") return send("pong", payload);
  if (command == "getheaders") return on_getheaders(payload);
  if (command == "getdata") return on_getdata(payload);
  if (command == "inv") return on_inv(payload);
  if (command == "mempool") return on_mempool();
  if (command == "tx") return on_transaction(payload);
  if (command == "sendheaders") wants_headers_ = true;
  if (command == "sendaddrv2" || command == "wtxidrelay") {
    refuse(fmt::format("{} after verack", command));
  }
}

void session::on_version(byte_view payload) {
  if (peer_) return;
  peer_ = p2p::decode_version(payload);
  was_told_limited_ = node_.acts.snapshot_height > 0;
  send("version", p2p::encode_version({.services = services(),
                                       .timestamp = peer_->timestamp,
                                       .nonce = random_.next(),
                                       .user_agent = node_.acts.user_agent,
                                       .start_height = node_.height(),
                                       .relay = !node_.acts.blocks_only}));
  send("verack");
}

void session::on_getheaders(byte_view payload) {
  const auto request = p2p::decode_getheaders(payload);
  const auto syncing = node_.acts.permits().download ? initial_sync::done : node_.acts.syncing;
  if (syncing == initial_sync::ignores_getheaders) return;
  if (syncing == initial_sync::answers_empty) return send_headers({});
  if (const auto spoiled = spoiled_headers(node_.acts.misbehaves, request, random_)) {
    return send("headers", *spoiled);
  }

  const auto& tree = node_.tree();
  const auto stop = tree.find(request.stop);
  if (request.locator.empty()) {
    if (stop && node_.on_chain(*stop)) send_headers({&*stop, 1});
    return;
  }
  block_height shared = 0;
  for (const auto& hash : request.locator) {
    const auto id = tree.find(hash);
    if (!id) continue;
    if (node_.on_chain(*id)) {
      shared = tree[*id].height;
      break;
    }
    // A block above the tip counts as the tip, which is why a rewind looks like being in sync.
    if (node_.once_held(*id) && tree.ancestor(*id, node_.height()) == node_.tip()) {
      shared = node_.height();
      break;
    }
  }
  auto last = std::min<block_height>(node_.height(), shared + block_height{p2p::headers_max});
  if (stop && node_.on_chain(*stop) && tree[*stop].height > shared) {
    last = std::min(last, tree[*stop].height);
  }
  peer_knows_ = node_.chain_[last];
  send_headers(std::span{node_.chain_}.subspan(shared + 1, last - shared));
}

void session::on_getdata(byte_view payload) {
  std::vector<p2p::inventory> missing;
  for (const auto& item : p2p::decode_inventory(payload)) {
    if (refused_) return;
    if (!understands(item.type)) continue;
    if (item.is_block()) {
      on_block_request(item);
    } else if (!serve_unmined(item)) {
      missing.push_back(item);
    }
  }
  if (!missing.empty()) send("notfound", p2p::encode_inventory(missing));
}

void session::on_block_request(const p2p::inventory& item) {
  const auto id = node_.tree().find(item.hash);
  if (!id || !node_.once_held(*id)) ++node_.log.unknown_requests;
  if (!id) return;
  const auto height = node_.tree()[*id].height;
  node_.log.requested.push_back({*id, height, asked_at_.value(), id_});
  if (!node_.on_chain(*id) && !node_.serves(*id)) return;
  if (auto objection = objection_to(node_.tree()[*id])) return refuse(std::move(*objection));
  if (node_.serves(*id) && !node_.acts.withheld.contains(height)) send_block(*id, item.type);
}

std::optional<std::string> session::objection_to(const tree_block& block) const {
  const permissions allowed = node_.acts.permits();
  if (!allowed.download && node_.acts.upload != upload_target::open &&
      node_.tree()[node_.tip()].time() - block.time() > historical_age_seconds) {
    return fmt::format("block {} is too old for the upload target", block.height);
  }
  if (!allowed.noban && (node_.acts.pruned || was_told_limited_) &&
      node_.height() - block.height > pruned_depth_max) {
    return fmt::format("block {} is pruned at height {}", block.height, node_.height());
  }
  return std::nullopt;
}

duration session::relay_delay() const {
  return node_.acts.permits().noban ? duration::zero() : node_.acts.relay_delay;
}

void session::announce_blocks(const std::vector<block_id>& joined) {
  if (!established_ || joined.empty() || node_.acts.syncing != initial_sync::done) return;
  const auto& tree = node_.tree();
  const auto parent = tree[joined.front()].parent;
  const bool knows_parent = peer_knows_ && tree.fork_point(*peer_knows_, parent) == parent;
  if (wants_headers_ && knows_parent && joined.size() <= announced_headers_max) {
    peer_knows_ = joined.back();
    return send_headers(joined);
  }
  const p2p::inventory tip{p2p::inv_type::block, tree[joined.back()].hash};
  send("inv", p2p::encode_inventory({&tip, 1}));
}

void session::announce_transactions(const std::vector<hash256>& txids) {
  if (!established_ || !peer_->relay || txids.empty()) return;
  if (relay_delay() == duration::zero()) return send_transaction_invs(txids);
  relay_.push_back({txids, asked_at_});
}

void session::push_block(block_id id) {
  if (established_) send_block(id, p2p::inv_type::witness_block);
}

void session::send(std::string_view command, byte_view payload) {
  outbox_.push({.head = p2p::encode_frame(magic(), command, payload), .queued_at = asked_at_});
}

void session::send_block(block_id id, p2p::inv_type form) {
  const auto& held = node_.tree()[id];
  outgoing message;
  if (node_.acts.makes_block) {
    message.head = node_.acts.makes_block(held.height);
  } else if (node_.acts.misbehaves != fault::none) {
    message = spoiled_block(node_.acts.misbehaves, magic(), held.raw);
  } else if (form != p2p::inv_type::block || node_.network_.family == chain_family::bch) {
    const auto size = static_cast<std::uint32_t>(held.raw.size());
    message.head = to_bytes(p2p::encode_frame_header({magic(), "block", size, held.checksum}));
    message.body = held.raw;
  } else {
    message.head = p2p::encode_frame(magic(), "block", without_witnesses(held.raw));
  }
  message.block = id;
  message.height = held.height;
  message.queued_at = asked_at_;
  outbox_.push(std::move(message));
}

void session::send_headers(std::span<const block_id> ids) {
  std::vector<block_header> headers;
  headers.reserve(ids.size());
  for (const auto id : ids) headers.push_back(block_header::parse(node_.tree()[id].raw));
  send("headers", p2p::encode_headers(headers));
}

void session::send_transaction_invs(const std::vector<hash256>& txids) {
  std::vector<p2p::inventory> items;
  for (const auto& txid : txids) {
    unannounced_.erase(txid);
    const raw_transaction* held = node_.pool_.find(txid);
    if (held == nullptr) continue;
    items.push_back({p2p::inv_type::tx, txid});
    if (node_.acts.serves_after_eviction) node_.announced_.try_emplace(txid, *held);
  }
  for (std::span rest{items}; !rest.empty();) {
    const auto count = std::min(rest.size(), p2p::inventory_max);
    send("inv", p2p::encode_inventory(rest.first(count)));
    rest = rest.subspan(count);
  }
}

void session::refuse(std::string reason) {
  node_.log.by_connection[id_].hung_up = reason;
  node_.log.forbidden.push_back(std::move(reason));
  refused_ = true;
  outbox_.push({.then_hangs_up = true, .queued_at = asked_at_});
}

// Bitcoin Cash Node blames the address, whitelisted or not.
void session::refuse_frame(std::string reason) {
  refuse(std::move(reason));
  if (node_.network_.family == chain_family::bch) node_.drop_peers_other_than(id_);
}

network_magic session::magic() const {
  auto magic = node_.network_.magic;
  if (node_.acts.misbehaves == fault::wrong_magic) std::ranges::reverse(magic);
  return magic;
}

std::uint64_t session::services() const {
  namespace service = p2p::service;
  const auto family = node_.network_.family;
  return service::network_limited |
         (node_.acts.pruned || was_told_limited_ ? 0 : service::network) |
         (has_bloom_bit() ? service::bloom : 0) |
         (family == chain_family::bch ? service::bitcoin_cash : service::witness) |
         (family == chain_family::ltc ? service::mweb : 0);
}

bool session::understands(p2p::inv_type type) const {
  using enum p2p::inv_type;
  const auto family = node_.network_.family;
  if (type == witness_tx || type == witness_block) return family != chain_family::bch;
  if (type == mweb_tx || type == mweb_block) return family == chain_family::ltc;
  if (type == double_spend_proof) return family == chain_family::bch;
  return type == tx || type == block;
}

}  // namespace dovetail::simnode
