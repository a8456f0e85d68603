"""Starting from an LLM's answers, rules or the names of the classes."""
