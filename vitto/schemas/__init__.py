"""Events, facts, requests and replies. Pure."""
