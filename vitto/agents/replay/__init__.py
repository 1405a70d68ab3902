"""Replay: reading the history, choosing from it in a sandbox, and switching each agent to the result."""
