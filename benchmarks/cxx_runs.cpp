// Negates a vector of argv[1] floats once for each line on stdin, and prints the last element of the result.
#include <iostream>

#include "all_ops.h"
#include "ge_api.h"

int main(int, char** argv) {
  const int64_t count = std::stoll(argv[1]);
  const std::vector<float> values(count, 3);
  const ge::TensorDesc desc(ge::Shape({count}));
  const ge::Tensor input(desc, reinterpret_cast<const uint8_t*>(values.data()), count * sizeof(float));
  const ge::op::Data x;
  const ge::Operator neg = ge::op::Neg().set_input_x(x);

  const std::map<ge::AscendString, ge::AscendString> options = {{"ge.run.device", "numpy"},
                                                                {"ge.run.threads", argv[2]}};
  ge::GEInitialize(options);
  ge::Session session(options);
  session.AddGraph(0, ge::Graph("negation").SetInputs({x}).SetOutputs({neg}));
  for (std::string line; std::getline(std::cin, line);) {
    std::vector<ge::Tensor> outputs;
    if (session.RunGraph(0, {input}, outputs) != ge::SUCCESS) return 1;
    const float last = reinterpret_cast<const float*>(outputs[0].GetData())[count - 1];
    outputs.clear();
    std::cout << last << std::endl;
  }
  return ge::GEFinalize();
}
