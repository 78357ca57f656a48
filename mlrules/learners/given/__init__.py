"""Learning around rules that a person has given."""
