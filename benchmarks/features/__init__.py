"""Times each feature through the interface that users call, at two sizes, with no model."""
