"""Whether audits keep their promises, and how well suspects finds wrong labels."""
