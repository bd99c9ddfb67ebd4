#include "api/report/totals.h"

#include "gtest/gtest.h"

namespace kiln::api {
namespace {

TEST(ModuleOf, DropsTheLastPartAndTheNumbersOfLayers) {
  EXPECT_EQ(ModuleOf("/encoder/layer.11/attention/self/MatMul_1"),
            "/encoder/layer.*/attention/self");
  EXPECT_EQ(ModuleOf("layer2.0.conv1"), "layer2.*");
  EXPECT_EQ(ModuleOf("blocks/3/fc1/Gemm"), "blocks/*/fc1");
  EXPECT_EQ(ModuleOf("node_linear_3"), "");
}

}  // namespace
}  // namespace kiln::api
