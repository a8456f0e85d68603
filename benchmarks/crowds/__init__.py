"""Several people: merging real crowds' votes, and learning from simulated teams."""
