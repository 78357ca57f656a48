"""Finding, importing and sending the user's own code."""
