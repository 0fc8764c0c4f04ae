#include <yaml-cpp/yaml.h>

#include <boost/algorithm/string/replace.hpp>

#include "base/file.h"
#include "base/text.h"
#include "perfmgr/config/section.h"

namespace perfmgr::config {
namespace {

constexpr size_t kLargestFile = size_t{1} << 20;
// Aliases let a small file stand for an endless tree.
constexpr size_t kMostValues = 100'000;
constexpr size_t kMostKeys = 1000;
constexpr unsigned kDeepest = 16;

std::vector<YAML::Node> load_documents(const std::string& yaml, const std::string& file) {
  try {
    // Text that is pasted from a web page has no-break spaces, which YAML takes for letters.
    return YAML::LoadAll(boost::replace_all_copy(yaml, "\u00a0", " "));
  } catch (const YAML::Exception& error) {
    const bool tabs = yaml.find("\n\t") != std::string::npos;
    throw UsageError("{}:{}: this is not valid YAML ({}).{}", file, error.mark.line + 1,
                     printable(error.msg), tabs ? " Indent with spaces, not tabs." : "");
  }
}

}  // namespace

class YamlConverter {
 public:
  explicit YamlConverter(std::string file) : file_(std::move(file)) {}

  Section convert(const YAML::Node& node, const std::string& path, int line, unsigned depth) {
    Section section;
    section.place_ = fmt::format("{}:{}{}{}", file_, line + 1, path.empty() ? "" : ": ", path);
    if (depth > kDeepest) section.fail(fmt::format("nested over {} levels deep.", kDeepest));
    if (++values_ > kMostValues) section.fail(fmt::format("over {} values.", kMostValues));
    if (node.IsScalar()) {
      section.kind_ = Section::Kind::Value;
      section.text_ = node.Scalar();
    } else if (node.IsSequence()) {
      section.kind_ = Section::Kind::List;
      for (const YAML::Node& item : node) {
        section.children_.push_back(convert(item, path, item.Mark().line, depth + 1));
      }
    } else if (node.IsMap()) {
      section.kind_ = Section::Kind::Keys;
      if (node.size() > kMostKeys) section.fail(fmt::format("over {} keys.", kMostKeys));
      for (const auto& entry : node) add_key(section, entry.first, entry.second, path, depth);
    }
    return section;
  }

 private:
  void add_key(Section& parent, const YAML::Node& key, const YAML::Node& value,
               const std::string& path, unsigned depth) {
    const std::string& name = key.Scalar();
    Section child =
        convert(value, path.empty() ? name : path + "." + name, key.Mark().line, depth + 1);
    child.key_ = name;
    if (parent.find(name)) child.fail("this key is given twice. Remove one.");
    parent.children_.push_back(std::move(child));
  }

  std::string file_;
  size_t values_ = 0;
};

Section Section::read_file(const std::string& path) {
  return parse(read_text_file(path, kLargestFile), path);
}

Section Section::parse(const std::string& yaml, const std::string& file) {
  std::vector<YAML::Node> documents;
  for (const YAML::Node& document : load_documents(yaml, file)) {
    if (!document.IsNull()) documents.push_back(document);
  }
  if (documents.empty()) return {};
  if (documents.size() > 1) {
    throw UsageError("{}:{}: a second YAML document starts here. Remove the '---' line above it.",
                     file, documents[1].Mark().line + 1);
  }
  Section root = YamlConverter(file).convert(documents[0], "", documents[0].Mark().line, 0);
  root.entries();  // refuses a file that is only a value or a list
  return root;
}

}  // namespace perfmgr::config
