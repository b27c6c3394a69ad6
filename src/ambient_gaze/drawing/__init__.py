"""Pictures of what the tracker sees, drawn in place on BGR arrays."""
