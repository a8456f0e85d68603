"""Speed and memory beside peers. docs/performance.md reports a run."""
