"""What all tuned kernels are built on: compilation and its cache, threads, pointers and vectors."""
