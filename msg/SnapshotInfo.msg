string name
string note
string created  # ISO 8601, UTC.
string problem  # Why the file cannot be recalled; empty if it is sound.
