"""The overhead benchmark. Run it with scripts/benchmark."""
