"""What fills the benchmarks' databases. It runs in `lobsite manage shell`, with the settings of one server."""
