#pragma once

#include <deque>
#include <memory>

#include "messages/interest.hpp"

namespace dovetail::http {

/// What an answer looks at is known only once it is finished, so the commits that come while it
/// is being read are kept until then.
class recent_commits {
public:
  static constexpr std::size_t commits_max = 10'000;
  static constexpr std::size_t keys_max = 2'000'000;

  /// How many commits there have been.
  std::uint64_t position() const { return dropped_ + effects_.size(); }

  void add(std::shared_ptr<const commit_effect> effect) {
    keys_ += effect->keys.size();
    effects_.push_back(std::move(effect));
    for (; effects_.size() > commits_max || keys_ > keys_max; ++dropped_) {
      keys_ -= effects_.front()->keys.size();
      effects_.pop_front();
    }
  }

  void clear() {
    dropped_ = position();
    effects_.clear();
    keys_ = 0;
  }

  /// Commits that are no longer kept count as one that changed everything.
  template <class Visit>
  void since(std::uint64_t start, Visit visit) const {
    if (start < dropped_) return visit(commit_effect{.everything = true});
    for (auto at = start - dropped_; at < effects_.size(); ++at) visit(*effects_[at]);
  }

private:
  std::deque<std::shared_ptr<const commit_effect>> effects_;
  std::size_t keys_ = 0;
  std::uint64_t dropped_ = 0;
};

}  // namespace dovetail::http
