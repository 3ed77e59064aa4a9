#include "storage/core/reader_gate.hpp"

namespace dovetail::storage {

reader_gate::pass::pass(reader_gate& gate, reader kind) : gate_{gate}, kind_{kind} {
  std::unique_lock lock{gate_.mutex_};
  gate_.changed_.wait(lock, [&] { return !gate_.side_of(kind).shut; });
  ++gate_.side_of(kind).inside;
  gate_.used_ = true;
}

reader_gate::pass::~pass() {
  const std::scoped_lock lock{gate_.mutex_};
  side& own = gate_.side_of(kind_);
  if (--own.inside == 0 && own.shut) gate_.changed_.notify_all();
}

bool reader_gate::is_used() const {
  const std::scoped_lock lock{mutex_};
  return used_;
}

void reader_gate::shut(reader kind, const std::function<bool()>& is_urgent) {
  constexpr std::chrono::milliseconds urgency_check_interval{10};
  std::unique_lock lock{mutex_};
  side_of(kind).shut = true;
  while (
      !changed_.wait_for(lock, urgency_check_interval, [&] { return side_of(kind).inside == 0; })) {
    evicting_ = is_urgent();
  }
  evicting_ = false;
}

void reader_gate::open() {
  const std::scoped_lock lock{mutex_};
  lasting_.shut = brief_.shut = false;
  used_ = lasting_.inside + brief_.inside > 0;
  changed_.notify_all();
}

}  // namespace dovetail::storage
