"""Reading and writing files. The only package that imports protobuf or onnx."""
