// The twin of main.py, written for GE's C++ API. It writes the same .bin files into the working directory.
//
//   ge-run cxx main.cpp -o main && ./main
#include <complex>
#include <cstdio>
#include <fstream>

#include "all_ops.h"
#include "ge_api.h"

using Complex = std::complex<float>;

const std::string kName = "tc_ge_irrun_test_scatter_elements";

template <class T>
ge::Tensor Row(ge::DataType type, const std::vector<T>& values) {
  const ge::TensorDesc desc(ge::Shape({1, static_cast<int64_t>(values.size())}), ge::FORMAT_ND, type);
  return ge::Tensor(desc, reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T));
}

ge::op::Data Placeholder(const char* name, const ge::Tensor& like) {
  ge::op::Data data(name);
  data.update_input_desc_x(like.GetTensorDesc());
  data.update_output_desc_y(like.GetTensorDesc());
  return data;
}

void Save(const std::string& role, const std::vector<ge::Tensor>& tensors) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    std::ofstream file(kName + "_" + role + "_" + std::to_string(i) + ".bin", std::ios::binary);
    file.write(reinterpret_cast<const char*>(tensors[i].GetData()), tensors[i].GetSize());
  }
}

int main() {
  const std::vector<ge::Tensor> inputs = {
      Row<Complex>(ge::DT_COMPLEX64, {{1, 1}, {2, 2}, {3, 3}, {4, 4}, {5, 5}}),
      Row<int64_t>(ge::DT_INT64, {1, 3}),
      Row<Complex>(ge::DT_COMPLEX64, {{10, -1}, {20, -2}}),
  };
  auto data = Placeholder("data", inputs[0]);
  auto indices = Placeholder("indices", inputs[1]);
  auto updates = Placeholder("updates", inputs[2]);
  auto scatter = ge::op::ScatterElements("scatter").set_attr_axis(1);
  scatter.set_input_data(data).set_input_indices(indices).set_input_updates(updates);
  ge::Graph graph(kName.c_str());
  graph.SetInputs({data, indices, updates}).SetOutputs({scatter});

  const std::map<ge::AscendString, ge::AscendString> options = {{"ge.exec.deviceId", "0"},
                                                                {"ge.graphRunMode", "1"}};
  if (ge::GEInitialize(options) != ge::SUCCESS) return 1;
  ge::Session session(options);
  std::vector<ge::Tensor> outputs;
  if (session.AddGraph(0, graph) != ge::SUCCESS || session.RunGraph(0, inputs, outputs) != ge::SUCCESS)
    return 1;

  Save("input", inputs);
  Save("output", outputs);
  const Complex* result = reinterpret_cast<const Complex*>(outputs[0].GetData());
  for (int i = 0; i < 5; ++i) std::printf("result[%d] is: (%f, %f)\n", i, result[i].real(), result[i].imag());
  return ge::GEFinalize() == ge::SUCCESS ? 0 : 1;
}
