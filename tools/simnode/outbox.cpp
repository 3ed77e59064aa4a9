#include "tools/simnode/outbox.hpp"

#include "tools/simnode/node.hpp"

namespace dovetail::simnode {
namespace {

constexpr std::int64_t slices_per_second = 50;
constexpr std::chrono::milliseconds trickle_interval{100};

std::uint64_t total_bytes(const outgoing& message) {
  return message.head.size() + message.body.size() + message.zeros;
}

}  // namespace

void outbox::push(outgoing message) {
  if (closed_) return;
  if (!message.queued_at || unstamped_ > 0) ++unstamped_;
  queue_.push_back(std::move(message));
}

void outbox::hang_up() {
  closed_ = true;
  queue_.clear();
  unstamped_ = 0;
}

std::optional<time_point> outbox::next_due() const {
  if (queue_.empty()) return std::nullopt;
  if (hanging()) {
    resumes_ = true;
    return std::nullopt;
  }
  return unstamped_ > 0 || resumes_ ? now_ : next_slice_due();
}

void outbox::read(time_point now, bytes& out, std::size_t bytes_max) {
  now_ = now;
  for (; unstamped_ > 0; --unstamped_) {
    auto& queued_at = queue_[queue_.size() - unstamped_].queued_at;
    queued_at = queued_at.value_or(now);
  }
  while (!queue_.empty() && bytes_max > 0) {
    if (hanging()) {
      resumes_ = true;
      return;
    }
    if (std::exchange(resumes_, false)) line_free_at_ = std::max(line_free_at_, now);
    const auto due = next_slice_due();
    if (due > now) return;
    const auto size = std::min<std::uint64_t>(next_slice_bytes(), bytes_max);
    copy_slice(size, out);
    bytes_max -= size;
    line_free_at_ = due;
    if (sent_ == total_bytes(queue_.front())) finish_message();
  }
}

bool outbox::hanging() const {
  if (acts_.frozen) return true;
  return acts_.hang_after_blocks && queue_.front().block && sent_ == 0 &&
         std::ssize(log_.served) >= *acts_.hang_after_blocks;
}

std::uint64_t outbox::next_slice_bytes() const {
  const auto& message = queue_.front();
  if (message.trickles) return 1;
  const auto left = total_bytes(message) - sent_;
  if (acts_.bytes_per_second == 0) return left;
  const auto slice = std::max<std::int64_t>(1, acts_.bytes_per_second / slices_per_second);
  return std::min<std::uint64_t>(left, slice);
}

time_point outbox::next_slice_due() const {
  const auto& message = queue_.front();
  auto due = line_free_at_;
  if (sent_ == 0) {
    due = std::max(due, *message.queued_at + acts_.latency);
    if (message.block) due += acts_.block_interval;
  }
  if (message.trickles) return due + trickle_interval;
  if (acts_.bytes_per_second == 0) return due;
  const std::chrono::duration<double> on_the_wire{static_cast<double>(next_slice_bytes()) /
                                                  static_cast<double>(acts_.bytes_per_second)};
  return due + std::chrono::ceil<duration>(on_the_wire);
}

void outbox::copy_slice(std::uint64_t size, bytes& out) {
  const auto& message = queue_.front();
  auto skip = sent_;
  sent_ += size;
  for (const byte_view part : {byte_view{message.head}, message.body}) {
    const auto from = std::min<std::uint64_t>(skip, part.size());
    const auto piece = part.subspan(from, std::min<std::uint64_t>(size, part.size() - from));
    out.insert(out.end(), piece.begin(), piece.end());
    skip -= from;
    size -= piece.size();
  }
  out.resize(out.size() + size);
}

void outbox::finish_message() {
  const auto message = std::move(queue_.front());
  queue_.pop_front();
  sent_ = 0;
  if (message.block) log_.served.push_back({*message.block, message.height, now_, connection_});
  if (message.then_hangs_up) hang_up();
}

}  // namespace dovetail::simnode
