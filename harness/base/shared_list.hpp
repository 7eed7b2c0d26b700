// A vector that its copies can have in common, as like hosts do their devices.
#pragma once

#include <memory>
#include <utility>
#include <vector>

namespace gpupath {

/// It is a plain vector until `share` is called. From then on copies cost nothing, and any access
/// that could change a copy first gives that its own items.
template <typename Item>
class SharedList {
 public:
  using Items = std::vector<Item>;

  SharedList() = default;
  SharedList(Items items) : own_(std::move(items)) {}
  SharedList(std::initializer_list<Item> items) : own_(items) {}

  void share() {
    if (!shared_) shared_ = std::make_shared<const Items>(std::exchange(own_, {}));
  }
  [[nodiscard]] const Items& all() const { return shared_ ? *shared_ : own_; }
  Items& own() {
    if (shared_) own_ = *std::exchange(shared_, nullptr);
    return own_;
  }
  operator const Items&() const { return all(); }

  [[nodiscard]] bool empty() const { return all().empty(); }
  [[nodiscard]] std::size_t size() const { return all().size(); }
  [[nodiscard]] const Item* data() const { return all().data(); }
  [[nodiscard]] auto begin() const { return all().begin(); }
  [[nodiscard]] auto end() const { return all().end(); }
  [[nodiscard]] const Item& front() const { return all().front(); }
  [[nodiscard]] const Item& back() const { return all().back(); }
  [[nodiscard]] const Item& at(std::size_t position) const { return all().at(position); }
  const Item& operator[](std::size_t position) const { return all()[position]; }

  Item* data() { return own().data(); }
  auto begin() { return own().begin(); }
  auto end() { return own().end(); }
  Item& front() { return own().front(); }
  Item& back() { return own().back(); }
  Item& at(std::size_t position) { return own().at(position); }
  Item& operator[](std::size_t position) { return own()[position]; }
  void push_back(Item item) { own().push_back(std::move(item)); }
  void clear() { *this = {}; }

 private:
  Items own_;
  std::shared_ptr<const Items> shared_;
};

}  // namespace gpupath
