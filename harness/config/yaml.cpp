// yaml-cpp's nodes as Values.
#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <functional>
#include <set>
#include <sstream>

#include "config/value.hpp"

namespace gpupath::config {
namespace {

using Locator = std::function<std::string(const YAML::Mark&)>;

// Aliases can expand a few lines into billions of values, or refer to themselves.
constexpr int deepest = 32;
constexpr std::size_t most_values = 200'000;
constexpr std::size_t most_text = 16U << 20U;
constexpr std::size_t most_keys = 1000;

class Converter {
 public:
  explicit Converter(Locator locate) : locate_(std::move(locate)) {}

  Value convert(const YAML::Node& node, int depth) {
    Value value{.origin = locate_(node.Mark())};
    if (depth > deepest) value.refuse(fmt::format("nested more than {} deep", deepest));
    if (++values_ > most_values || text_ > most_text) {
      value.refuse(
          fmt::format("more than {} values or 16 MiB, once aliases are expanded", most_values));
    }
    if (node.IsScalar()) {
      value.kind = Value::Kind::scalar;
      value.text = node.Scalar();
      text_ += value.text.size();
    } else if (node.IsSequence()) {
      value.kind = Value::Kind::list;
      for (const auto& item : node) value.items.push_back(convert(item, depth + 1));
    } else if (node.IsMap()) {
      value.kind = Value::Kind::map;
      convert_entries(node, depth, value);
    }
    return value;
  }

 private:
  void convert_entries(const YAML::Node& node, int depth, Value& map) {
    if (node.size() > most_keys) map.refuse(fmt::format("more than {} keys", most_keys));
    std::set<std::string> seen;
    std::vector<Value> merged;
    for (const auto& pair : node) {
      Entry entry{convert(pair.first, depth + 1), convert(pair.second, depth + 1)};
      const auto& key = entry.key.scalar();
      // yaml-cpp places an empty value at whatever follows it.
      if (entry.value.kind == Value::Kind::empty) entry.value.origin = entry.key.origin;
      if (!seen.insert(lowercase(key)).second) {
        entry.key.refuse(fmt::format(
            "the key {} appears twice; keep one, or list the values as [a, b]", quote(key)));
      }
      if (key == "<<") {
        merged = entry.value.as_list();
      } else {
        map.entries.push_back(std::move(entry));
      }
    }
    for (const auto& base : merged) {
      if (base.kind != Value::Kind::map) base.refuse("only a map can be merged with '<<'");
      for (const auto& entry : base.entries) {
        if (seen.insert(lowercase(entry.key.text)).second) map.entries.push_back(entry);
      }
    }
  }

  Locator locate_;
  std::size_t values_ = 0;
  std::size_t text_ = 0;
};

/// yaml-cpp misreads these, or blames something else.
void refuse_bad_indents(const std::string& text, const Locator& locate) {
  YAML::Mark mark;
  for (const auto& line : split(text, '\n')) {
    const auto content = trim(line);
    const auto column = line.find_first_not_of(' ');
    if (!content.empty() && !content.starts_with('#')) {
      const bool no_break_space = line.compare(column, 2, "\xc2\xa0") == 0;
      mark.column = static_cast<int>(column);
      if (line[column] == '\t' || no_break_space) {
        throw InputError(fmt::format("{}: this line is indented with a {}; use plain spaces",
                                     locate(mark), no_break_space ? "no-break space" : "tab"));
      }
    }
    ++mark.line;
  }
}

/// At a stray comma, yaml-cpp reads one empty document after another until memory runs out.
class StandstillGuard final : public YAML::EventHandler {
 public:
  static void check(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    StandstillGuard guard;
    while (parser.HandleNextDocument(guard)) {
    }
  }

 private:
  using Mark = YAML::Mark;
  using Anchor = YAML::anchor_t;
  using Style = YAML::EmitterStyle::value;
  using Text = std::string;

  void OnDocumentStart(const Mark& mark) override {
    if (mark.pos == last_start_) throw YAML::ParserException(mark, "a stray comma or other sign");
    last_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const Mark& /*at*/, Anchor /*anchor*/) override {}
  void OnAlias(const Mark& /*at*/, Anchor /*anchor*/) override {}
  void OnScalar(const Mark& /*at*/, const Text& /*tag*/, Anchor /*anchor*/,
                const Text& /*value*/) override {}
  void OnSequenceStart(const Mark& /*at*/, const Text& /*tag*/, Anchor /*anchor*/,
                       Style /*style*/) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const Mark& /*at*/, const Text& /*tag*/, Anchor /*anchor*/,
                  Style /*style*/) override {}
  void OnMapEnd() override {}

  int last_start_ = -1;
};

void emit(YAML::Emitter& out, const Value& value) {
  const auto is_scalar = [](const Value& each) { return each.kind == Value::Kind::scalar; };
  switch (value.kind) {
    case Value::Kind::empty: out << YAML::Null; break;
    case Value::Kind::scalar: out << value.text; break;
    case Value::Kind::list:
      if (std::ranges::all_of(value.items, is_scalar)) out << YAML::Flow;
      out << YAML::BeginSeq;
      for (const auto& item : value.items) emit(out, item);
      out << YAML::EndSeq;
      break;
    case Value::Kind::map:
      if (std::ranges::all_of(value.entries, is_scalar, &Entry::value)) out << YAML::Flow;
      out << YAML::BeginMap;
      for (const auto& entry : value.entries) {
        out << entry.key.text;
        emit(out, entry.value);
      }
      out << YAML::EndMap;
      break;
  }
}

Value load(const std::string& text, const Locator& locate) {
  refuse_bad_indents(text, locate);
  std::vector<YAML::Node> documents;
  try {
    StandstillGuard::check(text);
    documents = YAML::LoadAll(text);
  } catch (const YAML::Exception& error) {
    // What yaml-cpp says at its own limit on nesting. Not every build exports that exception's
    // type.
    if (error.msg == YAML::ErrorMsg::BAD_FILE)
      throw InputError(fmt::format("{}: nested more than {} deep", locate(error.mark), deepest));
    throw InputError(fmt::format("{}: not valid YAML: {}; check the indents, colons and brackets",
                                 locate(error.mark), printable(error.msg)));
  }
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.empty()) return {.origin = locate(YAML::Mark{})};
  if (documents.size() > 1) {
    throw InputError(locate(documents[1].Mark()) +
                     ": a second YAML document starts here; remove the '---' above it");
  }
  return Converter(locate).convert(documents.front(), 0);
}

}  // namespace

Value parse_yaml(const std::string& text, const std::string& file) {
  return load(text, [&](const YAML::Mark& mark) {
    return fmt::format("{}:{}:{}", printable(file), mark.line + 1, mark.column + 1);
  });
}

Value parse_yaml_argument(const std::string& text, const std::string& origin) {
  return load(text, [&](const YAML::Mark& /*mark*/) { return origin; });
}

std::string write_yaml(const Value& value, bool one_line) {
  YAML::Emitter out;
  if (one_line) out << YAML::Flow;
  emit(out, value);
  return out.c_str();
}

}  // namespace gpupath::config
