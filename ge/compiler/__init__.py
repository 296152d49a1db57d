"""From a graph to a plan that runs: inference, passes, the binding of kernels, and the executor."""
