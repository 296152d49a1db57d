"""The C++ client: GE's headers, a small library behind them, and the Python child that it talks to."""
