#pragma once

// A segment's directory lists its keys in order. Its pages together cover every possible key, and
// each says which it covers, so a page that is lost is never taken for a key that is absent.

#include "messages/chain/codec.hpp"
#include "storage/ledger/segment.hpp"

namespace dovetail::ledger {

struct listing {
  key listed = 0;
  /// Outputs under the key in this segment, counted up to `busy_outputs`.
  int outputs = 0;
  byte_view payload;
};

/// It keeps one page, so keys are best asked for in rising order. It holds no snapshot.
class directory_reader {
public:
  directory_reader(storage::database& connection, const segment& of)
      : connection_{&connection}, segment_{of} {}

  /// The first listing at or above `from`, valid until the next call; null at the end.
  const listing* seek(key from);
  /// Null unless exactly this key is listed.
  const listing* find(key wanted);
  const segment& of() const { return segment_; }

private:
  /// Looks only in the page that covers `from`.
  const listing* seek_in_page(key from);
  void load(key covered);

  storage::database* connection_;
  segment segment_;
  bytes page_;
  key page_first_ = 1;
  key page_last_ = 0;
  byte_reader rest_{{}};
  std::optional<listing> current_;
  /// No listing lies from here up to `current_`.
  key sought_ = 0;
};

/// Lists keys in rising order. It goes on after the pages that a segment already has.
class directory_writer {
public:
  directory_writer(storage::database& connection, const segment& of);

  /// Lower keys are written already.
  key resumes_at() const { return resumes_at_; }
  /// How many chunks those keys use.
  std::uint32_t chunks_used() const { return chunks_used_; }

  /// `chunks_used` counts those of this key too.
  void add(const listing& next, std::uint32_t chunks_used, change& out);
  /// Ends the open page just below `next`, which is a multiple of 256, unless it is past that.
  void end_page_below(key next, change& out);
  /// Completes the segment.
  void finish(change& out);

private:
  void end_page(key last_covered, change& out);

  segment segment_;
  key resumes_at_ = 0;
  key page_first_ = 0;
  key previous_ = 0;
  std::uint32_t chunks_used_ = 0;
  bytes listings_;
};

}  // namespace dovetail::ledger
