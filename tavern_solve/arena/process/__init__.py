"""Child processes and the worker pool, which isolate players' crashes and enforce timeouts."""
