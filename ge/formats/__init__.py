"""Files in and out, one module a format. The only package that imports protobuf or onnx."""
