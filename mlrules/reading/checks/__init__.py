"""What would flatter a model or mislead it: identifiers, copies, leakage and drift."""
