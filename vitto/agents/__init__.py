"""The Faust agents and the jobs."""
