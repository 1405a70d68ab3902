"""Vitto makes a team's AI agents better from their own work."""
