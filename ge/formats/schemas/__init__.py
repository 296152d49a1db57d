"""What protoc makes of proto/. Remade by `make proto`."""
