"""Fields: a posterior with its labels, which the learner updates."""
