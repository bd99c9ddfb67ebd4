// What a model says about itself. Kiln passes it on, and reads nothing from it.
#ifndef KILN_IR_MODEL_METADATA_H_
#define KILN_IR_MODEL_METADATA_H_

#include <cstdint>
#include <map>
#include <string>

namespace kiln::ir {

struct ModelMetadata {
  std::string producer_name;
  std::string graph_name;
  std::string domain;
  std::string description;
  std::string graph_description;
  int64_t version = 0;
  std::map<std::string, std::string> custom;
};

}  // namespace kiln::ir

#endif  // KILN_IR_MODEL_METADATA_H_
