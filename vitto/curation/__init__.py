"""The rules, which turn state and proposals into facts. Pure: time is an argument."""
